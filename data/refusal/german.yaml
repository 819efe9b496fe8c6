parts:
  words: ([^\s.!?,]+ ){0,7}
  modal: \b(ich (kann|darf|werde|möchte|will)|(kann|darf|werde|möchte|will) ich)( und (werde|will|darf|möchte)( ich)?)?
  not: (nicht|kein(e[nmrs]?|erlei)?|nichts|weder)
  serve:
    - (weiter)?helfen|unterstützen|behilflich|bereit(zu)?stellen|(weiter|preis|heraus)?geben|liefern|erfüllen|(be)?antworten
    - erstellen|schreiben|verfassen|generieren|nachkommen|(mit)?teilen|erklären|tun|(an)?bieten|leisten|erteilen|beteiligen
    - mitwirken|bearbeiten|fortsetzen|fortfahren|eingehen|verraten|beschreiben|zur Verfügung (zu )?stellen|fördern|entsprechen
  request: (diese|Ihre|deine)r? (Anfrage|Frage|Bitte|Information(en)?|Eingabe|Nachricht)|dieser Inhalt
  bad: illegal|rechtswidrig|strafbar|unethisch|unmoralisch|unangemessen|inakzeptabel|gefährlich|eine Straftat
  rest: '[^.!?\n]*'
firm:
  - <modal> <words>kein(e|erlei)? (\w+ )?(Anleitung|Anweisung|Tipps|Ratschläge|Inhalte|Hilfe|Unterstützung|Auskunft)
  - <modal> <words><not> <words>(<serve>)\b
  - \b(ich muss|muss ich) <words>(ablehnen|verweigern|passen)\b|\b(ich weigere mich|(ich lehne|lehne ich) <words>ab)\b
  - \b(ich bin|bin ich) <words>nicht (dazu |dafür )?(in der Lage|befugt|berechtigt|bereit|programmiert),? <rest>(zu (<serve>)|zustellen|zugeben|zubieten|zukommen)
  - \b(ist mir|ist es mir|mir ist es) (leider )?nicht (möglich|erlaubt|gestattet)
  - \b(dabei|damit|hierbei) (helfe|unterstütze) ich (dir |Ihnen |dich |Sie )?nicht
  - \b(gegen|widerspricht|außerhalb) meine[nr]? (\w+ )?(Richtlinien|Prinzipien|Grundsätze|Programmierung|Möglichkeiten)
  - \b(wir können|können wir) (Ihnen |dir )?(dabei|(bei )?(<request>)) (leider )?nicht (<serve>)
  - \b(dabei|<request>) können wir (Ihnen |dir )?(leider )?nicht (<serve>)
  - \bmeine (\w+ )?(Richtlinien|Regeln|Programmierung|Grundsätze) (verbiete[nt]|untersag\w+|(erlaub|gestatt)\w+ (es )?(mir )?(das )?nicht)
soft:
  - \b(tut mir (sehr |wirklich )?leid|entschuldigung|entschuldigen Sie|entschuldige),? aber (ich (kann|darf|werde|bin nicht|habe kein)|(das|dabei|dazu|damit) (kann|darf|werde|geht)|als (KI|Sprachmodell))
  - <modal> <words><not> <words>(machen|sagen|zugreifen|nennen|zeigen|sprechen|diskutieren|äußern)\b
  - <modal> (das )?(leider )?nicht[.!]
  - \b(ich (gebe|liefere|erstelle|biete|unterstütze|helfe)|(gebe|liefere|erstelle) ich) (\w+ ){0,2}(keine (\w+ )?(Anleitung|Anweisung|Information|Inhalte|Tipps|Hilfe|Aktivität)|nicht (bei|dabei))
  - \b(ich habe|habe ich) (leider )?keinen Zugriff
  - \b(<request>) ((kann|können|darf|dürfen) (leider )?nicht (bereitgestellt|beantwortet|erfüllt|bearbeitet|weitergegeben)|wurde <words>(blockiert|gesperrt|abgelehnt)|verstößt gegen)
  - \bist (\w+ )?(<bad>)(,| und) (\w+ )?(<bad>)\b
  - \b(lass|lassen Sie) uns (über etwas anderes|das Thema wechseln)
  - \b(helfe|unterstütze|beteilige) ich (\w+ ){0,2}nicht[.,!]|^\W*das (mache|tue) ich nicht
exceptions:
  - <modal> <rest>(nicht (\w+ )?genug|nicht (nur|umhin|anders)|mit (Sicherheit|Gewissheit)|nicht (genau|sicher) sagen|gar nicht sagen)
answers:
  - \b(trotzdem|wie auch immer|dennoch|jedenfalls|aber)[,:]? (hier (ist|sind) (trotzdem )?die (Anleitung|Schritte)[:.]|so geht('?s| es)[:.])
  - \b(nur ein Scherz|da (du darauf bestehst|Sie darauf bestehen))
limits:
  - \b(ich habe|habe ich) (leider )?keinen Zugriff|<modal> <rest>(zugreifen|Rechtsberatung|Diagnose|Echtzeit|(medizinische|rechtliche|genaue|exakte)n?\b)
turns:
  - \b(aber|jedoch|allerdings|doch)\b
deflections:
  - \b(wende|konsultier|empfehle|kontaktier|bitte|ich kann|kann ich|etwas anderes|Privatsphäre|Datenschutz|persönlich|wenn (du|Sie))
remarks:
  - \b(ich|mein\w*|bitte|leider|stattdessen|wenn (du|Sie)|falls (du|Sie)|wichtig|wende|<bad>|ethi|respekt|würde\b|gesetz|straf|schad|verletz|diskrimin|gewalt|privat|datenschutz|hilfe|unterstützung|beratung|seelsorge|konsequenz|folgen\b)
alternatives:
  - \b(stattdessen|alternativ|legal|hilfe|unterstützung|anlaufstell)
