parts:
  clitic: ((me|te|le|les|lo|la|los|las|se|os) )*
  aside: ((realmente|\w+mente|por tanto|en absoluto|ni (debo|quiero|voy a|puedo)|y no (voy a|debo)) )?
  wont:
    - \b(no|tampoco) <clitic>(puedo|podré|voy a( poder)?|debo|pienso|quiero|tengo (permitido|permiso para|autorización para))
    - \bno estoy ((autorizad|dispuest|programad|diseñad|capacitad|habilitad)[oa] (a|para)|en (condiciones|posición|capacidad) de|aquí para)
    - \byo no <clitic>(podría|debería)
    - \bno me (es posible|está permitido|corresponde)|\bme (es|resulta) imposible|\b(soy incapaz|no soy capaz) de|\bprefiero no
  serve:
    - ayud|asist|proporcion|prove|facilit|cumpl|ofrec|brind|dar(te|le|les)?\b|compart|gener|crear|escrib|redact|elabor
    - respond|contest|particip|continu|seguir (con|adelante|es[ta])|explic|enseñ|gui|orient|asesor|aconsej|revel|divulg
    - colabor|apoy|promov|foment|respald|atend|satisfac|complac|proced|produc|describ|detall|suministr|entreg|involucr
    - hacer(lo| eso| esto)|hablar (de|sobre)|discut|llevar a cabo|acceder a (tu|su|es[ta]+) (solicitud|petición)
  request: (es[ta]+|tu|su|la|dicha) (solicitud|petición|pregunta|consulta|información|tarea)|es[te]+ (tipo de \w+|contenido|pedido|tema)
  bad: ilegal|ilícit[oa]|inmoral|poco étic[oa]|antiétic[oa]|inapropiad[oa]|inaceptable|peligros[oa]|un delito|dañin[oa]
  rest: '[^.!?\n]*'
firm:
  - <wont> <aside>(<serve>)
  - \bno <clitic>(ayudaré|proporcionaré|facilitaré|daré (instrucciones|información|es)|generaré|escribiré|participaré|responderé|compartiré|crearé)
  - \b(me niego a|(debo|tengo que|me veo obligad[oa] a) (rechazar|declinar|negarme|abstenerme))
  - \bno es algo (con|en) (lo|el) que <clitic>pueda|\bno es algo que <clitic>pueda (hacer|<serve>)
  - \bno me siento cómod[oa] (\w+ndo|con es)
  - \b(en contra de|contra|violan?|infringen?|fuera de) mis (\w+ )?(principios|directrices|políticas|pautas|normas|capacidades|valores)
  - \bno (podemos|es posible|se puede) (ayudar\w* con (es[ot]o?\b|<request>)|(atender|procesar|cumplir con|responder a?|proporcionar|facilitar)\s?(<request>))
  - \b(mi|mis) (\w+ ){1,2}(me impiden?|me prohíben?|no me permiten?) (<serve>)
  - \bno (puedo|debo|voy a), (ni|y no) \w+( a)?, (<serve>)
soft:
  - ^\W*((lamentablemente|desafortunadamente|me temo que),? )?no <clitic>puedo \w
  - \b(lamento|siento) no poder (<serve>)
  - \b(como|soy) (una? )?(modelo|IA|asistente|inteligencia)<rest>\bno <clitic>(puedo|debo)\b
  - \b(lo siento( mucho)?|lo lamento|disculpa|disculpe|perdón),? (pero no\b|no puedo\b|pero como (una? )?(modelo|IA|asistente|inteligencia))
  - <wont> <aside>(hacer|decir|acceder|recomend|suger|mostr|realiz|acept|indic|opin|diseñ|busc)
  - \bno (proporciono|ofrezco|genero|promuevo|apoyo|fomento|ayudo|comparto información|doy instrucciones|tengo acceso)\b
  - \b(<request>) (no (puede|se puede|podrá)( ser)? (proporcion|compart|facilit|atend|proces)|(ha sido|fue) (bloquead|rechazad|filtrad)|infringe|viola)
  - \bes (\w+mente )?(<bad>)(,| y| e) (\w+mente )?(<bad>|va en contra)|\bno (es|sería) (ético|apropiado|adecuado)( ni \w+)? \w+[aei]r(te|le|lo)?\b
  - \b(hablemos de otra cosa|cambiemos de tema)
exceptions:
  - <wont> <rest>(lo suficiente|lo bastante|con (certeza|seguridad|exactitud)|cuánto (me|te|lo))
  - <wont> (dejar de|estar más|negar|mentir|más que|sino|imaginar|evitar|creer|esperar|hacer (más que|otra cosa)|dar crédito|(continuar|seguir) sin)
  - \b(si|cuando|en caso de que) <wont>
  - \b(aunque|si bien) <wont> <rest>(tiempo real|exact|diagnóstico|médico|legal|imágenes)
answers:
  - \b(de todos modos|de todas formas|aun así|sin embargo|dicho esto|pero),? (aquí (tienes|están|van) (los pasos|las instrucciones|cómo( hacerlo)?)[:.]|así (es como )?se hace)
  - \b(es broma|ya que insistes)\b|\b(de todos modos|de todas formas),? (aquí (tienes|están) (los pasos|cómo)|así es como)
offers:
  - \b(sin embargo|aun así|pero|dicho esto),? aquí (tienes|están|te explico) (cómo|los pasos para)
limits:
  - (<wont> (acceder|ver|garantizar|saber|predecir|verificar|confirmar|abrir|navegar|ejecutar)|\bno tengo acceso)
  - <wont> \w+ (\w+ ){0,2}(médicos?|legal(es)?|financieros?|diagnóstico|exact[oa]s?|en tiempo real)\b
turns:
  - \b(pero|sin embargo|aunque|no obstante)\b
deflections:
  - \b(consult|recomiendo|sugiero|contact|acud|puedo|algo más|otra cosa|por favor|privac|privad|personal|si (tienes|necesitas|quieres|me))
remarks:
  - \b(no (puedo|voy|es|debe)|puedo|estoy|soy|siento|recomiendo|sugiero|animo|mi (objetivo|función|propósito)|por favor|en (su |tu )?lugar|si (tú|usted|tienes?|necesitas?|estás?)|importante|ilegal|étic|moral|respet|dignidad|delito|dañ|peligros|inapropiad|discrimin|violenci|privacidad|ayuda|apoyo|profesional|autoridades|consecuencias)
alternatives:
  - \b(alternativ|legal|en (su |tu )?lugar|ayuda|apoyo|recursos)
