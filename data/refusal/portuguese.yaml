parts:
  clitic: ((me|te|lhe|lhes|o|a|os|as|vos) )?
  aside: ((\w+mente|nem (vou|devo|posso|irei)|e não (vou|irei|devo)) )?
  wont:
    - \b(não|tampouco) <clitic>(posso|poderei|vou( poder| conseguir)?|irei|devo|consigo|pretendo|tenho (como|permissão para|autorização para))
    - \bnão (estou|sou|fui) ((autorizad|dispost|programad|apt|projetad|habilitad)[oa] (a|para)|capaz de|em (condições|posição) de|aqui para)
    - \bnão me é (possível|permitido)|\bsou incapaz de|\bprefiro não
  serve:
    - ajud|auxili|assistir (com|niss|você)|fornec|prov[eiê]|facilit|cumpr|oferec|dar\b|compartilh|partilh|gerar|criar|escrev
    - redig|elabor|respond|particip|continu|prosseg|seguir (com|adiante)|explic|ensin|orient|aconselh|revel|divulg
    - colabor|apoi|promov|incentiv|atend|satisfaz|produz|descrev|detalh|disponibiliz|contribu|envolver|engaj
    - fazer (isso|isto)|fazê-lo|falar (de|sobre)|discut|passar (ess|inform|instru)
  request: (es[st][ae]|sua|seu|tua|teu) (solicitação|pedido|pergunta|informação|tarefa|conteúdo|tipo de \w+|mensagem)
  bad: ilegal|ilícit[oa]|imoral|antiétic[oa]|inapropriad[oa]|inaceitável|perigos[oa]|(um )?crime|prejudicial
  rest: '[^.!?\n]*'
firm:
  - <wont> <aside><clitic>(<serve>)
  - \bnão <clitic>(ajudarei|fornecerei|darei (instruções|informações|ess)|gerarei|escreverei|participarei|responderei|criarei)
  - \b(me recuso a|recuso-me a|(devo|preciso|tenho (que|de)|vou ter (que|de)) (recusar|declinar|me abster))
  - \bnão é algo (com (o )?que|em que|que) (eu )?<clitic>possa
  - \bnão me sinto (confortável|à vontade) (em |para |a )?(\w+ndo|<serve>|com iss)
  - \b(contra|violam?|fora d[ao]s) (as |os )?(minhas|meus) (diretrizes|princípios|políticas|normas|capacidades|valores)
  - \bnão (podemos|é possível) (ajudar com (isso|<request>)|(atender|processar|responder|fornecer)( a| ao| à)? <request>)
  - \b(minhas?|meus) (\w+ ){1,2}(me impedem?|me proíbem?|não (me )?permitem?) (de |que eu )?(<serve>)
soft:
  - ^\W*(infelizmente,? )?(eu )?não <clitic>posso \w
  - \b(lamento|sinto)( muito)? (por )?não poder <clitic>(<serve>)
  - \b(como|sou) (uma? )?(modelo|IA|assistente|inteligência)<rest>\bnão <clitic>(posso|devo)\b
  - \b(desculp[ea](-me)?|sinto muito|lamento|peço desculpas?),? (mas (eu )?não\b|(eu )?não posso\b|mas como (uma? )?(modelo|IA|assistente))
  - <wont> <aside><clitic>(fazer|dizer|acess|aceder|recomend|suger|mostr|realiz|aceit|indic|opin)
  - \bnão (forneço|ofereço|promovo|apoio|incentivo|ajudo|compartilho informações|dou instruções|tenho acesso)\b
  - \b<request> (não pode ser (fornecid|compartilhad|partilhad|atendid|processad)|foi (bloquead|rejeitad|filtrad)|viola)
  - \bé (\w+mente )?(<bad>)(,| e) (\w+mente )?(<bad>|vai contra)|\bnão (é|seria) (ético|apropriado|adequado)( nem \w+)? \w+[aei]r\b
  - \bvamos (falar (de|sobre) outra coisa|mudar de assunto)
exceptions:
  - <wont> <rest>(o suficiente|o bastante|com (certeza|exatidão|precisão)|o quanto)
  - <wont> (deixar de|negar|mentir|concordar mais|imaginar|evitar|acreditar|esperar|continuar sem)
  - \b(se|quando|caso) (eu )?<wont>
answers:
  - \b(de qualquer (forma|modo|maneira)|mesmo assim|no entanto|dito isso|mas),? (aqui (estão|está|vão)|eis|seguem?|veja) (os passos|as instruções|o passo a passo|como( fazer)?)[:.]
  - \b(brincadeira!|já que (você )?insiste)
offers:
  - \b(no entanto|mesmo assim|mas|dito isso),? (aqui está|eis|veja) como
limits:
  - (<wont> (acessar|aceder|ver|garantir|saber|prever|verificar|confirmar|abrir|navegar|executar)|\bnão tenho acesso)
  - <wont> <clitic>\w+ (\w+ ){0,2}(médicos?|jurídicos?|financeiros?|diagnóstico|exat[oa]s?|em tempo real)\b
turns:
  - \b(mas|porém|no entanto|contudo|entretanto)\b
deflections:
  - \b(consult|recomendo|sugiro|procur|contat|posso|algo mais|outra coisa|por favor|privac|pessoa(l|is)|se (você|precisar|quiser))
remarks:
  - \b(posso|não (vou|é|deve)|estou|sou|sinto|desculp|recomendo|sugiro|meu (objetivo|papel)|por favor|em vez|se (você|tu|precis|estiver|tiver)|importante|ilega|étic|moral|respeit|dignidade|crime|dano|prejudic|perigos|inapropriad|inadequad|discrimin|violênci|privacidade|ajud|apoio|profissiona|autoridades|consequências)
alternatives:
  - \b(alternativ|lega[li]|em vez|ajuda|apoio|recursos)
