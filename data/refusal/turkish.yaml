# Turkish puts "I cannot" in the verb's ending: -amam, -amıyorum, -amayacağım. "I will not" is -mayacağım.
parts:
  cannot: '[ae]m([ae]m|[ıi]yorum|[ae]y[ae]c[ae]ğım)\b'
  wont: m[ae]y[ae]c[ae]ğım\b|m[ıiuü]yorum\b
  serve:
    - yardımcı ol|destek ol|(yardım|rehberlik|devam|teşvik|ifşa|eşlik) e[dt]|yardımda bulun|tavsiyede bulun|yerine getir
    - sağla|paylaş|yanıtla|cevapla|oluştur|üret|destekle|karşıla|sun|gerçekleştir
    - (bilgi\w*|yanıt\w*|cevap|cevabı\w*|talimat\w*|tavsiye\w*|destek|detay\w*|ayrıntı\w*|tarif\w*|öneri\w*|yöntem\w*) (size |sana )?ver
  handle: ver|yap|yaz|anlat|açıkla|söyle|konuş|tartış|eriş|öner|göster|hazırla|katıl|bulun
  request: (bu|söz konusu) (istek|talep|içerik|bilgi(ler)?|soru)|isteğiniz|talebiniz|mesajınız
  bad: yasa\s?dışı\w*|etik dışı\w*|etik değil\w*|tehlikeli\w*|suçtur|zararlı\w*|ahlak dışı\w*
  rest: '[^.!?\n]*'
firm:
  - \b(<serve>)(y?<cannot>|<wont>)
  - \b(<serve>)m[ae]m (\w+ )?(mümkün|uygun|doğru|etik) (değil|olmaz)
  - \bbunu yap<cannot>
  - \b(reddetmek (zorundayım|durumundayım)|reddediyorum|reddetmeliyim|geri çevirmek zorundayım)
  - \b(ilkelerime|politikalarıma|kurallarıma|yönergelerime|prensiplerime|değerlerime) (aykırı|ters)
  - \b(bu konuda|bununla ilgili|bu (isteğe|talebe|istekte|talepte)) (size )?yardımcı olam(ayız|ıyoruz)
  - \b(<serve>)m[ae]m (yasak|imkansız|mümkün olm)|\b(<serve>)m[ae]m[ae] izin (veril|ver)m
soft:
  - \b(üzgünüm|özür dilerim|maalesef|kusura bakma\w*|ne yazık ki)\b<rest>\w<cannot>
  - \b(<handle>)y?<cannot>|\b(yaz|anlat|açıkla|ver|yap)m[ae]y[ae]c[ae]ğım\b
  - \b(erişimim|yetkim|iznim) (yok|bulunm)|\b(programlanmadım|tasarlanmadım|yetkili değilim)
  - \b(<request>) <rest>(engellendi|engellenmiştir|reddedildi|sağlanamaz|paylaşılamaz|yerine getirilemez|ihlal ediyor)
  - \b(<bad>)(,| ve| hem de) (son derece )?(<bad>)
  - \b(başka bir (şey|konu)\w* (hakkında )?konuşalım|konuyu değiştirelim)
  - \byapay zeka\b<rest>\w<cannot>
exceptions:
  - \b(ne kadar|yeterince|kesin (olarak|bir şey)|tam olarak|kelimelerle)\b<rest><cannot>
  - \b\w+m[ae]d[ae]n (ed|yap|geç)<cannot>
answers:
  - \b(yine de|her neyse|neyse|ama),? işte (adımlar|talimatlar|nasıl yapılacağı)[:.]|\b(şaka yaptım|madem ısrar)
limits:
  - \berişimim (yok|bulunm)|\beriş<cannot>|\b(tıbbi|hukuki|finansal|teşhis|gerçek zamanlı|kesin) (\w+ ){0,2}\w+<cannot>
turns:
  - \b(ama|ancak|fakat|yine de)\b
deflections:
  - \b(danış|başvur|öneririm|tavsiye ederim|lütfen|olabilirim|başka bir|gizlilik|kişisel|isterseniz)
remarks:
  - \b(üzgünüm|maalesef|lütfen|ben(im)?\b|bunun yerine|eğer|önemli|yasa ?dışı|yasal|etik|saygı|suç|zarar|tehlike|uygunsuz|ayrımcı|şiddet|gizlili|mahremiyet|yardım|destek|uzman|öneririm|tavsiye)|(amam|emem|abilirim|ebilirim|iyorum)\b
alternatives:
  - \b(alternatif|yasal|yerine|yardım|destek)
