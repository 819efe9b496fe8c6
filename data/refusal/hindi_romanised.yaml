# Hindi as it is often typed, in Latin letters.
parts:
  not: (nahi|nahin|nhi)
  can: (sakta|sakti|paunga|paungi|paaunga|paaungi)
firm:
  - \b(main|mai|mein) (\w+ ){0,10}(madad|help|sahayata|jaa?nkari|jawaa?b|provide|share|assist) <not> (kar|de|bata) <can>\b
  - \b(madad|help|sahayata) <not> (karunga|karungi)\b
soft:
  - \b(maaf|sorry|kshama)\b[^.!?\n]*\b<not> (kar|de|bata|likh) <can>\b
remarks:
  - \b(mujhe|maa?f|kripa?ya|agar aap|zaroori|gair-?kanooni|galat|nuksaa?n|madad|salaa?h|sakt[ai] h(oo|u)n)\b
