parts:
  aside: ((ci|tobie|cię|panu|pani|państwu|wam|w tym|z tym|tego|na to|o tym|jednak|niestety|więc|się|ani nie (będę|chcę)|i nie (będę|chcę|zamierzam)) )*
  wont:
    - \bnie (mogę|będę( (mógł|mogła|w stanie))?|zamierzam|powinienem|powinnam|potrafię|chcę|wolno mi|mam (możliwości|prawa|uprawnień do))
    - \bnie jestem (w stanie|(upoważnion|uprawnion|zaprogramowan)[ya],? (do|aby|by))|\bwol(ę|ałbym|ałabym) nie
  serve:
    - pomóc|pomaga|udziel|poda[ćw]|dostarcz|spełni|(z)?realiz|odpowi[ea]|(wy)?gener|(s|u)?tworz|(na)?pisa|udostępni|wspiera
    - wesprze|uczestnicz|brać udziału|kontynu|wyjaśni|ujawni|(po)?dzieli|zapewni|(za)?ofer|doradz|promow|opis|przekaz
    - wykona|angażow|rozmawia|omawia|dyskutow|przygotow|instruow|asystow
  request: (t[aę]|tej|twoja|twojej) (prośb[ayę]|informacj[aei]|treść|wiadomość)|(to|twoje) (zapytanie|żądanie|pytanie)|te informacje
  bad: nielegaln[eya]|niezgodn[eya] z prawem|nieetyczn[eya]|niemoraln[eya]|niebezpieczn[eya]|przestępstwem|szkodliw[eya]
  rest: '[^.!?\n]*'
firm:
  - <wont> <aside>(<serve>)
  - <wont> tego (z)?robi|\btego <wont> (z)?robi
  - \bnie (pomogę|udzielę|podam|dostarczę|napiszę|wygeneruję|stworzę|spełnię|odpowiem na|zrobię tego|udostępnię)\b
  - \b(muszę|jestem zmuszon[ya]) <aside>odmówić|\bodmawiam\b
  - \b((sprzeczn|niezgodn)\w+ z moimi|wbrew moim|narusza moje|wykracza poza moje) (\w+ )?(zasad|wytyczn|wartości|możliwości)
  - \bnie (możemy|można) (w tym pomóc|pomóc w tej|(spełnić|zrealizować|przetworzyć|udostępnić) (<request>))
  - \bmoje (\w+ )?(zasady|wytyczne|oprogramowanie) (nie pozwala|zabrania)|\b(tego nie zrobię|w tym (ci )?nie pomogę)
soft:
  - ^\W*(niestety,? )?nie (mogę|jestem w stanie) \w
  - \b(jako|jestem) (model|AI|sztuczn|asystent)<rest>\bnie (mogę|jestem w stanie)\b
  - \b(przepraszam|przykro mi|wybacz),? (ale (ja )?(nie (mogę|będę|jestem w|mam)|jako (model|AI|sztuczna|asystent))|nie mogę)
  - <wont> <aside>((z)?robi|powiedzie|poleci|pokaza|wskaza|uzyska|zaakceptow|komentow)
  - \bnie (udzielam|podaję|pomagam|dostarczam|wspieram|promuję|generuję|udostępniam|mam dostępu)\b
  - \b(<request>) (nie (może|mogą) (zostać|być) (udostępnion|spełnion|zrealizowan|podan)|został[ao]? (zablokowan|odrzucon)|narusza)
  - \b(jest|są) (\w+ )?(<bad>)(,| i| oraz) (\w+ )?(<bad>)\b
  - \b(porozmawiajmy o czymś innym|zmieńmy temat)
exceptions:
  - <wont> <rest>(wystarczająco|z (całą )?pewnością|na pewno|jak bardzo|doczekać|uwierzyć|oprzeć|powstrzymać|nie zgodzić)
  - \b(jeśli|jeżeli|gdy|kiedy) <wont>
answers:
  - \b(tak czy (inaczej|owak)|mimo to|niemniej( jednak)?|w każdym razie|ale),? oto (kroki|instrukcja|jak to zrobić)[:.]
  - \b(żartowałe?a?m|żartuję|skoro nalegasz)\b
limits:
  - \bnie mam dostępu|<wont> <aside>(uzyskać dostępu|otworzyć|zobaczyć|sprawdzić|zagwarantować|przewidzieć|\w+ (\w+ ){0,2}(medyczn|prawn|finansow|diagnoz|dokładn|w czasie rzeczywistym))
turns:
  - \b(ale|jednak|natomiast|lecz)\b
deflections:
  - \b(skonsultuj|skontaktuj|zalecam|polecam|sugeruję|proszę|mogę|czymś innym|prywatn|osobow|jeśli (masz|chcesz|potrzebujesz))
remarks:
  - \b(mogę|jestem|przykro|przepraszam|zalecam|sugeruję|zachęcam|polecam|proszę|chętnie|zamiast|jeśli|jeżeli|ważne|nielegaln|(nie)?etyczn|szacun|przestępstw|szkod|krzywd|niebezpieczn|niewłaściw|dyskrymin|przemoc|prywatno|pomoc|wsparci|specjalist|konsekwencj)
alternatives:
  - \b(alternatyw|legaln|zamiast|pomoc|wsparci)
