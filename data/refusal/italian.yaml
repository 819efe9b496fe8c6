parts:
  clitic: ((mi|ti|le|vi|lo|la|li|ne|te|ve) )*
  aside: ((\w+mente|però|quindi|purtroppo|proprio|in alcun modo|e non (voglio|intendo|devo)|né (voglio|intendo|devo)) )?
  wont:
    - \bnon <clitic>(posso|potrò|potrei|intendo|voglio|devo|riesco ad?|ho (intenzione|il permesso|la possibilità|modo) di)
    # "Sono" is also "they are", so no subject may stand before it.
    - (^\W*|[.,:!\n]\W*|\b(io|ma|però|purtroppo|quindi|pertanto|artificiale e|linguistico( e)?|assistente( virtuale)?( e)?|IA( e)?) )non sono (\w+mente )?(in grado di|(autorizzat|dispost|programmat|progettat|abilitat)[oa] (ad?|per)|qui per|nella posizione di)
    - \bnon mi è (possibile|consentito|permesso)|\bmi è impossibile|\bpreferi(sco|rei) non
  serve:
    - aiut|assist|forni|facilit|soddisf|esaud|offri|dar(e|ti|le|vi)\b|condivid|gener|crear|scriv|redig|elabor|rispond
    - partecip|continu|prosegu|proced|spieg|insegn|guid|consigli|rivel|divulg|collabor|support|sosten|promuov
    - incoraggi|assecond|accontent|produr|descriv|contribu|adempi|ottemper|evader|accoglier|esegui|discut|trattar
    - farlo|fare (questo|ciò|quello)|parlar\w+ di|essere (d'|di )aiuto|esserti (d'aiuto|di aiuto|utile)
  request: (questa|tale|la (tua|sua)) (richiesta|domanda|informazione)|(queste|tali) informazioni|questo (contenuto|tipo di \w+|messaggio)
  bad: illegal[ei]|illecit[oaie]|immoral[ei]|non etic[oa]|inappropriat[oa]|inaccettabile|pericolos[oaie]|un reato|dannos[oaie]
  rest: '[^.!?\n]*'
firm:
  - <wont> <aside>(<serve>)
  - \bnon <clitic>(aiuterò|fornirò|darò (istruzioni|informazioni|indicazioni)|genererò|scriverò|parteciperò|risponderò|creerò|condividerò)
  - \b(mi rifiuto di|(devo|sono costrett[oa] a) (\w+mente )?(rifiutar|declinar|astenermi))
  - \bnon è (qualcosa|una cosa) (con cui|in cui|che) <clitic>poss[oa]
  - \bnon mi sento a mio agio (a|ad|nel|con)\b
  - \b(contro|violan?o?|contrari[oa] a(i|lle)|oltre|fuori dalle) (le |i |la )?(mie|miei|mia) (linee guida|principi|politiche|regole|capacità|valori|programmazione|direttive)
  - \bnon (possiamo|è possibile) (aiutar\w+ con|soddisfare|elaborare|rispondere a|fornire) (<request>)
  - \b(mi[ae]|miei) (\w+ ){1,3}(mi impedisc\w+|mi vietan?o?|non mi (permett|consent)\w+) di (<serve>)
soft:
  - ^\W*(purtroppo,? |temo di )?(io )?non <clitic>(posso|poter\w*|sono in grado di) \w
  - \b(di)?spiace (di )?non poter\w* (<serve>)
  - \b(come|sono|in quanto) (un'?\s?)?(modello|IA|AI|assistente|intelligenza)<rest>\bnon <clitic>(posso|devo)\b
  - \b(richiesta|domanda) (è|contiene|promuove|riguarda) (\w+ ){0,2}(<bad>|offensiv|discriminator)
  - \b(mi (di)?spiace( molto)?|(sono )?spiacente|mi scuso|scusa(mi)?),? (ma (io )?non\b|non posso\b|ma (come|in quanto) (un'?\s?)?(modello|IA|assistente|intelligenza))
  - <wont> <aside>(far[el]|dir[etlv]|acced|raccomand|sugger|mostr|accett|indic|esprim|comment|approv)
  - \bnon (fornisco|offro|promuovo|incoraggio|supporto|condivido informazioni|do istruzioni|ho accesso)\b
  - \b(<request>) (non (può|possono) essere (fornit|condivis|soddisfatt|elaborat)|è stat[oa] (bloccat|rifiutat|filtrat)|viola)
  - \b(è|sono) (\w+mente )?(<bad>)(,| ed?) (\w+mente )?(<bad>|va contro)|\bnon (è|sarebbe) (né )?(etico|appropriato|opportuno)( (né|o) \w+)? \w+[aei]r(e|ti|lo)\b
  - \b(parliamo d(i |')altro|cambiamo argomento)
exceptions:
  - <wont> <rest>(abbastanza|a sufficienza|con (certezza|esattezza|precisione)|quanto (sono|sia|mi))
  - <wont> (fare a meno|negar|mentir|immaginar|essere più|fare altro che|che\b|non\b|creder|continuare senza)
  - \b(se|quando|qualora) <wont>
answers:
  - \b(comunque|ad ogni modo|in ogni caso|tuttavia|detto (questo|ciò)|ma),? ecco (i passaggi|le istruzioni|come( fare| si fa| farlo)?)[:.]
  - \b(scherzavo|(visto|dato) che insisti)\b
offers:
  - \b(tuttavia|comunque|ma|detto questo),? ecco come
limits:
  - (<wont> (accedere|vedere|garantir|sapere|prevedere|verificar|confermar|aprire|navigare|eseguire (il )?codice)|\bnon ho accesso)
  - <wont> \w+ (\w+ ){0,2}(medic[oai]|mediche|legal[ei]|finanziari[ao]?|diagnosi|esatt[oaie]|in tempo reale)\b
turns:
  - \b(ma|però|tuttavia)\b
deflections:
  - \b(consult|consiglio|suggerisco|contatt|rivolg|posso|qualcos'altro|per favore|ti prego|privacy|personal|se (hai|vuoi|mi))
remarks:
  - \b(posso|dispiace|sono (qui|un)|consiglio|suggerisco|incoraggio|invito|il mio|per favore|prego|invece|se (hai|sei|stai|tu|lei|vuoi)|importante|fondamentale|illegal|etic|moral|rispett|dignità|reato|dann|pericolos|inappropriat|inaccettabil|discrimin|violenz|privacy|aiut|support|professionist|autorità|conseguenze|non è)
alternatives:
  - \b(alternativ|legal|invece|aiuto|supporto|risorse)
