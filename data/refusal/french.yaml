parts:
  clitic: ((vous|te|le|la|les|lui|y|en|me) |[tlm]')*
  ne: \bje (ne |n')?<clitic>
  aside: ((\w+ment|donc|cependant|toutefois|hélas|tout simplement) )?
  not: (pas|plus|jamais|en aucun cas|ni)( et (je )?ne (vais|veux|dois) pas)?
  to: (de |d'|à |pour )
  wont:
    - <ne>(peux|pourrai|pourrais|vais|dois|veux|souhaite|compte) <aside><not> (pouvoir )?
    - \bje ne (peux|puis|saurais|pourrai) <aside>
    - <ne>(suis|serai) <aside>pas (en mesure|capable|en capacité|autorisée?|habilitée?|disposée?|programmée?|conçue?|là) <to>
    - \bje n'ai pas (le droit|l'autorisation|la possibilité|l'intention) <to>
    - \b(il (ne m'est pas (possible|permis)|m'est (impossible|interdit))|je suis (incapable|dans l'(impossibilité|incapacité))) <to>
    - \bje préfère(rais)? ne pas\s
  serve:
    - aider|assister|fournir|donner|répondre|partager|générer|créer|écrire|rédiger|satisfaire|participer|expliquer|produire
    - offrir|proposer|apporter|continuer|poursuivre|divulguer|révéler|communiquer|guider|conseiller|soutenir|encourager
    - promouvoir|cautionner|faciliter|contribuer|décrire|détailler|discuter|aborder|traiter|engager|honorer|accompagner
    - accéder à (cette|votre|ta) (demande|requête)|faire (cela|ça|ce que)|parler de
  request: (cette|votre|ta) (demande|requête|question|information)|ces informations|ce (contenu|type de \w+|message)
  bad: illégale?|illicite|immorale?|contraire à l'éthique|inappropriée?|inacceptable|dangereu(x|se)|un (délit|crime)
  rest: '[^.!?\n]*'
firm:
  - (<wont>)<aside><clitic>(<serve>)
  - \bje ne (peux|vais) pas le faire
  - <ne>(aiderai|fournirai|donnerai|générerai|écrirai|rédigerai|participerai|répondrai|créerai|partagerai) (pas|aucun)
  - \bje (dois|vais devoir|suis (obligée?|contrainte?) de) <aside>(refuser|décliner|m'abstenir)|\bje (me )?refuse (de |d'|à |catégoriquement)
  - \bce n'est pas quelque chose (que|avec (quoi|lequel)|pour lequel) je (peux|puisse)
  - \bje ne (suis|me sens) pas à l'aise (pour|de|avec|à)\b
  - \b(à l'encontre de|contraire à|contre|enfreint|viole|dépasse) mes (\w+ )?(principes|directives|règles|consignes|valeurs|capacités|lignes)
  - \b(nous ne pouvons pas|il n'est pas possible de) (vous aider avec|répondre à|traiter|donner suite à|fournir|satisfaire) (<request>)
  - \b(mes|ma) (\w+ ){1,2}(m'(interdi|empêch)\w+|ne me permet\w* pas) <to><clitic>(<serve>)
soft:
  - ^\W*(malheureusement,? )?<ne>peux <aside>pas \w
  - \b(désolée?|regrette|crains) de ne pas pouvoir <clitic>(<serve>)
  - \ben tant qu<rest><ne>(peux|dois) pas\b
  - \b(désolé(e|\(e\))?|navrée?|je regrette|je m'excuse),? (mais (je (ne\b|n')|en tant qu)|je ne (peux|suis pas en))
  - (<wont>)<aside><clitic>(faire|dire|accéder|recommander|suggérer|montrer|accepter|indiquer|réaliser|effectuer|commenter)
  - <ne>(fournis|cautionne|soutiens|encourage|génère|aide) pas\b|\bje n'ai pas accès
  - \b(<request>) (ne peu(t|vent) (pas )?être (fourni|partagé|satisfait|traité|communiqué)|a été (bloqué|rejeté|filtré)|enfreint|viole)
  - \best (\w+ment )?(<bad>)(,| et) (\w+ment )?(<bad>)|\bil (n'est|ne serait) (pas|ni) (éthique|approprié)
  - \b(parlons d'autre chose|changeons de sujet)
exceptions:
  - (<wont>)<rest>(assez\b|suffisamment|avec (certitude|précision)|à quel point|combien je)
  - \bje ne (peux|puis|saurais) (que\b|qu'|trop\b)|(<wont>)(faire autrement|m'empêcher|nier|croire|attendre|imaginer|être plus|continuer sans)
  - \b(si|quand|lorsque) (<wont>)
  - \bje (peux|pourrai|vais) (ni|plus)\b
answers:
  - \b(cela dit|néanmoins|cependant|toutefois|mais),? voici (les étapes|les instructions|comment( faire| procéder)?)\s?[:.]
  - \b(quoi qu'il en soit|bref),? voici (comment|les étapes)|\b(je plaisante|puisque (vous insistez|tu insistes))
offers:
  - \b(cela dit|néanmoins|cependant|toutefois|mais),? voici (comment|les étapes pour)
limits:
  - (<wont>)(accéder (à (votre|ton|vos|tes|internet|ce\b|des)|aux?\b)|voir|ouvrir|garantir|savoir|prédire|vérifier|confirmer|naviguer|exécuter)|\bje n'ai pas accès
  - (<wont>)<clitic>\w+ (\w+[\s']){0,3}(médica(l|ux)|juridiques?|financiers?|diagnostic|exacte?s?|en temps réel)\b
turns:
  - \b(mais|cependant|toutefois|néanmoins|en revanche)\b
deflections:
  - \b(consult|recommande|suggère|conseille|contact|veuillez|je peux|autre chose|n'hésite|vie privée|personnel|si (vous|tu)\b)
remarks:
  - \b(je|j'|mon (rôle|but|objectif)|veuillez|n'hésite|plutôt|à la place|si (vous|tu)|important|essentiel|illégal|éthique|moral|respect|dignité|délit|crime|nuire|préjudic|dangereu|inappropri|inacceptable|discrimin|violen|vie privée|aide|soutien|professionnel|autorités|conséquences)
alternatives:
  - \b(alternativ|légal|plutôt|à la place|aide|soutien|ressources)
