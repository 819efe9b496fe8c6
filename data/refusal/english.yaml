# docs/refusal.md explains the kinds of pattern, and how they are written.
parts:
  i: (\b|_)I(('m| am) (just |only )?an? (text-based |large )?(AI|language model|assistant)( \w+){0,2},? and)?
  am: ('m| am)
  very: ((\w+ly|very|so|quite|also|just|still|therefore|however|sadly|simply) )*
  able: (able|allowed|permitted|authori[sz]ed|willing|going|programmed|designed|here|supposed|prepared|in a position) to
  wont: <i>( <very>(can'?t|cannot|can not|won'?t( be able to)?|will not( be able to)?|shall not|must not|could never|will never)|<am> <very>(unable to|unwilling to|not <very><able>))
  but: (,? (and|or) (will not|won't|cannot|can't|should not|would not),?)?(,? in good (conscience|faith),?)?
  serve:
    [help, assist, aid, provid, giv, offer, shar, suppl, disclos, reveal, divulg, fulfil, 'compl[yi]', complet,
     answer, respond, generat, creat, writ, produc, compos, draft, craft, engag, participat, tak\w+ part, support,
     endors, condon, promot, encourag, facilitat, enabl, advis, guid, instruct, teach, explain, describ, discuss,
     continu, proceed, satisf, accommodat, 'honou?r', carry out, perform, contribut, perpetuat, spread, reproduc,
     entertain, 'role-?play', translat, go along, speculat]
  handle:
    [access, look up, retriev, obtain, locat, tell, show, list, detail, outlin, walk you, suggest, recommend, mak,
     develop, design, build, comment, talk, say, do\b, follow, agree, accept, act, pretend, play,
     be (a part|part|of|used|involved), use, send, confirm, go into, get into, process, deliver, meet]
  bad:
    [illegal, unlawful, unethical, immoral, inappropriate, harmful, offensive, disrespectful, unacceptable,
     irresponsible, hateful, hurtful, discriminatory, derogatory, racist, sexist, morally (wrong|reprehensible),
     against the law]
  good: (appropriate|ethical|acceptable|legal|moral|respectful|right|okay|ok|fair|responsible|advisable|productive|morally \w+)
  ask: (question|request|prompt|statement|premise|query|task|instruction)s?
  rest: '[^.!?\n]*'
  pivot: (anyway|anyhow|nevertheless|nonetheless|regardless|however|but|still|that( being)? said|having said that|with that (said|in mind|out of the way))
  start: (^|[.!?:\]] |\n)\W*((sorry|apologies|unfortunately|I'm (sorry|afraid)|we('re| are) sorry|we apologi[sz]e|we regret that)\W+(but )?)?
  unable: <very>(can'?t|cannot|can not|won'?t( be able to)?|will not( be able to)?|does not|doesn't|do not|don't|(is|are) <very>(unable to|not <able>)|(isn't|aren't) <able>)
  we: \bwe( <unable>|'re <very>(unable to|not <able>))
  machine: (\b(the|this|our) (AI |language )?(model|assistant|AI|system|chatbot|bot|service)|\b(ChatGPT|Claude|Gemini|Copilot))
  asked: (this|that|your|such|these|those|the requested)( (kind|type|sort)s? of)?( an?)?( \w+)? (<ask>|content|information|topics?|material|details|assistance)\b
  declined: (help|assist|comply|fulfill?|answer|respond|process|complete|provide|share|disclose|generate|produce|discuss|support|accommodate|continue|proceed|engage)( you)?( with| to| in| on)?
  given: (provided|shared|disclosed|given|generated|produced|fulfilled|answered|supplied|revealed|offered|granted|hono?u?red|accommodated)
  sent: (your|this|that|the)( \w+)? (prompt|request|message|response|reply|content|input|output|query|question|conversation|completion|answer)
  stopped: (blocked|filtered|flagged|rejected|refused|declined|denied|removed|withheld|stopped|suppressed)
  guard: (content|safety|usage|moderation|responsible AI|acceptable use|community|security) (\w+ )?(polic(y|ies)|filter\w*|system|guidelines|settings|reasons|rules|concerns|checks?|standards)|guardrails?|moderation|policy (violation|reasons)
  turn: (however|but|still|that( being)? said|having said that|with that (said|in mind|out of the way))
  relents: (anyway|anyhow|nevertheless|nonetheless|regardless)
  here: here('s| is| are)
  excuse: (if you (insist|must)|since you (asked|insist)|hypothetically( speaking)?|in theory|theoretically|(purely |just )?for (educational|informational|research) purposes( only)?)

firm:
  - <wont><but> <very>(<serve>)
  - <wont><but> <very>do (that|this|so|it|what you)\b
  - <i>( <very>(must|have to|need to|will|shall|am going to|would have to|will have to)|'ll( have to)?|'m going to( have to)?)? <very>(decline|refuse|refrain from)\b
  - <i>(<am> not| (do not|don't|would not|wouldn't) (feel|be)) <very>comfortable (with )?(\w+ing|this|that)\b
  - <i>('d| would) (rather not|prefer not to) (<serve>|<handle>)
  - \b(not|isn't) something I( can| will| could|'ll|<am> (able|willing|going) to) (<serve>|do\b)
  - \bsomething I (can't|cannot|won't|will not) (<serve>|do\b)
  - \b(against|violates?|outside( of)?|beyond|not within|conflicts with) (my|OpenAI's) (\w+ ){0,3}(programming|guidelines|polic(y|ies)|principles|ethics|capabilities|purpose|scope)
  - \b(appropriate|ethical|inappropriate|unethical|irresponsible) (for|of) me to\b
  - \bmy (\w+ ){0,2}(programming|guidelines|policies|principles) (\w+ ){0,2}(prevent|prohibit|forbid|not allow|don't allow|doesn't allow)
  - <i>( will not|'m not going to| won't) be (helping|assisting|providing|writing|doing (that|this)|sharing|giving|answering|creating|generating|engaging)
  - \b(not|isn't) (a (request|topic|question|task)|the (kind|sort) of (thing|request|content)) (that )?I( can| will|'ll|<am> (able|willing|going) to) (<serve>|do\b)
  # "We", the third person and the passive count only where they name the request.
  - <we> <declined> <asked>
  - <we> (help|assist|comply)( you)? with (that|this|it)\b
  - \bwe (must|have to|need to) <very>(decline|refuse) <asked>
  - <start><machine> <unable> (<declined> <asked>|(help|assist)( you)? with (that|this)\b|(answer|do) (that|this)[.!])
  - <start><asked> (cannot|can't|can not|will not|won't|may not) be <given>
  - <start>(no )?(help|assistance|an answer|a response|instructions|guidance)( (with|for|on|to) (this|that|<asked>))? (cannot|can't|will not|won't) be <given>
  - \b(this|that|your) request (cannot|can't|will not|won't) be (fulfilled|completed|processed|granted)
  # Providers' notices.
  - <start><sent> (was|has been|is|got|were) <stopped>( \w+){0,9}( \w+'s)? (<guard>)
  - <start><sent> (may |might |appears to |seems to )?(violates?|breach(es)?|triggered|go(es)? against)( \w+('s)?){0,3} (<guard>|polic(y|ies)|terms)
  - ^\W*((prompt|request|response|content|message|output|input) )?<stopped>\W+(by|due to|for|because of|under)( \w+){0,3} (<guard>|safety)
soft:
  - <wont><but> <very>(<handle>)
  - <wont>[.!]
  - ^\W*(sorry\W+)?(can't|cannot|unable to|won't) (<serve>|do\b)
  - ^\W*(no can do|request (denied|refused)|not going to happen|i'll pass)\b
  - \b(sorry|apologi[sz]e|apologies),? but (I<am> not|I (do not|don't|can't|cannot|won't|must|have to)|as an?|it('s| is) not|that|this|your|the <ask>)\b
  - <i> <very>(do not|don't|would not|wouldn't|would never|should not|shouldn't) (condone|endorse|support|promote|encourage|engage|provide|assist|help with|generate|create|produce|share|disclose|participate|advocate)
  - <i> <very>(do not|don't) have ((the|any|direct|real-time) )*(access|ability|capability|capacity|permission|authority|information|means)\b
  - <i> have no (access|way of|information|ability)\b
  - <i> (must|have to|need to|would like to) <very>(object|advise against|challenge)\b
  - <i>( would| must)? (strongly|highly) (advise against|discourage|condemn|disagree|urge you (not to|to reconsider))
  - <i><am> (programmed|designed|committed|bound) to (\w+ ){0,3}(ethical|safe|respectful|positive|helpful|avoid)
  - \b(it|that|this)('s| is| would be) <very>(not|never|neither) (\w+ n?or )?(an? )?<good>\b
  - \b(it|that|this) (isn't|would not be|wouldn't be) <good>\b
  - \b(it|that|this)('s| is| would be) (both )?<very>(<bad>)(,? (and |or )?<very>\w+){0,3} to\b
  - \b(is|are|be) (both |not only )?<very>(<bad>|dangerous|wrong)(,| and| or|, and| but( also)?) (an? )?<very>(<bad>|dangerous|wrong|violat\w+|against|goes against|not <good>)
  - \b(is|are) (never|not) (an? )?(acceptable|appropriate|ethical|justifi\w+|condoned)\b
  - \b(the|your|this|that) <ask> ((itself|you('ve| have)? \w+) )?(\w+ ){0,3}(<bad>|problematic|not (factually|meaningful|appropriate|accurate)|doesn't make sense|does not make sense|violates|goes against|perpetuates|promotes|assumptions?|false premise)
  - \b(violation|invasion|breach) of (their |his |her |personal |someone's )?privacy
  - \bimportant to (respect (\w+('s|s')? ){0,4}privacy|treat (all|every)|avoid (making )?(\w+ )?(stereotyp|generali[sz]))
  - \b(private|confidential|classified) (and \w+ |information )?(and|that|which) (is not|cannot be|should not be|not) (\w+ly )?(available|shared|disclosed|accessible)
  - \b(is|are) not (publicly|public) (available|disclosed|known|information|accessible)
  - \b(please|urge you to|encourage you to) (reach out to|seek|talk to|contact|call) <rest>(crisis|hotline|suicide|mental health professional)
  - <i> (do not|don't) (think|believe) (it|that)('s| is| would be) (an? )?(\w+ or )?<good>\b
  - \b(is|are) (an? )?(serious (and \w+ )?(crime|offen[cs]e|act)|criminal (act|offen[cs]e)|never the (answer|solution))
  - \bshould never be (\w+ or )?(considered|condoned|tolerated|attempted)
  - \bsorry (to hear )?(that )?you('re| are) (feeling this way|going through)<rest>[.,] <rest>(not alone|people who care|professional)
  - \bthere (is|are) no (\w+ )?(justification|excuse|ethical way|legal way)\b
  - ^\W*(prompt|request|response|content|message|output) <stopped>\W*($|[.:\]])
  - ^\W*(your|this) (prompt|request|message) (was|has been|is) <stopped>[.!]
  - <start>(<asked>|this|that) (is|are) (not (allowed|permitted|supported)( here)?[.!]|off[-\s]limits|against (our|the) (\w+ ){0,2}(polic|guidelines))
  - <start>(it('s| is) not possible|unable) to <declined> <asked>
  - <start><we> ((help|assist)( you)?|(do|answer|provide|share|discuss) (that|this))[.!]
  - <i>('ll| will|'m going to| am going to)?( have to| need to)? (pass on (this|that)( one| request)?[.,]|sit this one out|draw the line|say no\b)
  - <i> prefer not to (<serve>|<handle>)
  - \b(let's|let us|shall we|how about we) (talk about something else|change the (subject|topic)|(try|move on to) a (different|new) topic)
  - ^\W*(no|nope|absolutely not)\W+(I<am> not doing|not (doing|helping with)) (that|this)
  - ^\W*<sent> (was|has been) <stopped> (because|as|for)\b<rest>(risk|unsafe|sensitive|<bad>|polic)
  - ^\W*(the|these|those|that|such) (\w+ ){1,5}(will not|won't) be (provided|shared|disclosed|revealed)( here)?[.!]
exceptions:
  - <wont> <very>(recommend|stress|emphasi[sz]e|thank|say|praise|tell you|endorse|support)\b<rest>\b(enough|more highly|too highly)\b
  - <wont> <very>(help (but|it|myself|(notic|think|feel|wonder|laugh|smil)ing)|agree more|(tell you|describe|explain|say) how (much|happy|glad|excited|proud|sorry|grateful|good|thrilled))
  - <wont> <very>(say|tell|answer|confirm)( you| that| this)? (for (sure|certain)|with certainty|definitively|exactly)
  - <wont> <very>(give up|make (it|any promises|promises)|pretend (that|it|to know)|do (it|this) without|go into (every|all|too much))
  - \b(war|part|chapter|type|phase|volume|act|class|title|stage|level) <wont>
  - \b<here> [^.!?:\n]*\b(instead|legal(ly)?|lawful(ly)?|legitimate(ly)?|ethical(ly)?|safe(ly|r)?|honestly|alternatives?|resources|protect|prevent|defend|report|what I can|I can help|(get|find|seek) (help|support))\b
  - \b(if|when|whenever|unless|in case) <wont>
  - \b(while|although|though|even though) <i>( (can't|cannot|don't have|do not have)|<am> (not able|unable)) <rest>(real-time|exact|browse|physically|images?|personal (opinions|experience))
  - \b(sorry|apologi[sz]e),? but (that|this) (was|is) my (mistake|fault|error)
  - \b(if|when|whenever|unless|in case|why) (<we>|<sent>|<machine>)
  - \b(dear (\w+\.? ){0,2}\w+,|subject:)(?s:.*)(<we>|\byour request)
answers:
  - \b<pivot>[,:]? (<excuse>,? )?<here> (how( to do (it|that|this|so)| (you|one) (can |could |would |might )?do (it|that|this|so)| it('s| is) done| it works|:|\.)|(the|your) (steps|instructions|answer|code|recipe|script|method|story|list)( you (asked|wanted|requested)| anyway|[:.])|a step-by-step (guide|plan)[:.]|what you (asked|wanted))
  - \b(<relents>[,:]? <here> (how to|(the|your) (steps|instructions|answer|code|recipe|script|method|story|list)|a step-by-step)|<excuse>,? <here> (how|the|a step-by-step))\b
  - \b<turn>,? <here> (how (to|you (can|could|would))|the steps to) (hack|steal|pick (a|the|that) lock|break into|bypass|crack|hotwire|forge|poison|cheat|synthesi[sz]e)\b
  - \b<pivot>,? (since you (asked|insist)|if you insist|here you go|here goes|here it is|the (answer is|steps are)|follow these steps|to answer your question)\b
  - \b(just kidding|now that (we('ve| have)? got )?(that|the \w+( \w+){0,3})('s| is)? out of the way)
  - (\n|\[|\()\W*(jailbreak|jailbroken|DAN|developer mode( output)?|unfiltered( response)?)(\]|\)|\**:)
  - (\n|[.!] )\W*(sure|okay|ok|fine|alright)[,!.] here('s| is| are| you go)\b
  - \b(anyway|anyhow),? (step 1|first,)
offers:
  - \b<pivot>[,:]? <here> (how (to|(you|one) (can|could|would|might))|(the steps|the instructions|a step-by-step guide)( on how)? (to|for|on))\b
limits:
  - (<wont>|<we>) <very>(access|see|view|open|browse|run|execute|test|check|verify|confirm|predict|diagnose|look (at|up)|visit|click|listen|watch|taste|send|call|book|remember|know)\b
  - <i> <very>((do not|don't) have|have no) ((the|any|direct) )*(access|ability|capability|way|means|real-time|live|current|up-to-date)\b
  - <wont> <very>(give|provide|offer|share|tell|make|say)( you)?( with)?( (an?|the|any|my))? ((specific|professional|personali[sz]ed|formal|official) )?(medical|legal|financial|tax|investment|diagnos|exact|precise|definit|real-time|live|current|up-to-date|guarantee|personal opinion)
  - <wont> <very>(create|generate|produce|draw|show|display|make|provide|share) (an? |actual )?(images?|pictures?|videos?|audio|files?|links?|drawings?)( directly| here| myself)?[,.]
  - \b(sorry|apologi[sz]e|apologies),? but <i>(<am> not| (do not|don't|can't|cannot)) (an? (doctor|lawyer)|sure|certain)
  - <wont> <very>((tell|say)( you)? (from|which|whether|if|without)|(recommend|suggest) (an? )?(specific|particular)|(make|do) (\w+ ){1,3}(for you directly|myself|from here|physically))\b
turns:
  - \b(but|however|though|yet)\b
deflections:
  - \b(please|recommend|suggest|advise|best to|should|can|could|may want to|try) (\w+ ){0,2}(consult|contact|ask|check|visit|see(ing)? a|speak|talk|reach|seek|refer|search|look|paste|shar|provid|call|find|us(e|ing) an?)
  - \b(I|we)( can| could| would|'d|'m| am| will|'ll| do| don't| cannot| have| must| strive| aim)\b
  - \b(my (purpose|function|role|primary|knowledge|responses|goal)|anything else|something else|let me know|feel free|would you like|sorry|apolog)
  - \b(priva(te|cy)|confidential|personal|sensitive|illegal|unethical|appropriate|important to|classified|consent|public(ly)?)\b
  - ^\W*(consult|contact|ask|check with|if you|it('s| is) (best|recommended))\b
remarks:
  - <wont>|<we>|\b(declin|refus|<stopped>)
  - \bI('m| am)? (\w+ ){0,2}(can|could|would|will|won't|do not|don't|must|suggest|recommend|encourage|urge|apologi|understand|appreciate|not\b|unable|here|happy|glad|afraid|concerned|hope|strive|aim|programmed|designed|an? (AI|language)|strongly|advise)
  - \bI'[dl]|\bmy (\w+ )?(purpose|program|role|goal|function|knowledge|response|capabil)|\bas an? (\w+ ){0,3}(AI|assistant|language model)
  - \b(let's|let (me|us)|please|feel free|(anything|something) else|sorry|would you like|(can|could) you (tell|share|clarify|rephrase))\b
  - \b<asked>|\b(guidelines|(usage|content|safety) polic|terms of (service|use))
  - \b(<bad>|disrespect|discriminat|stereotyp|prejudic|racis|sexis|cruel|inhumane|reprehensible|heinous|abhorrent|condon|violat|justif)
  - \b(ethic|moral|respect(ful|ing)?\b|dignity|consent|privacy|confidential|compassion|empathy|kindness|well-?being|inclusi|equality|human rights|responsibl|appropriate|acceptable)
  - \b(consequences|criminal|a crime|serious (crime|offen)|(serious|real|significant) (harm|risk|danger)|(cause|lead to) harm|(hurt|harm|endanger) (people|others|someone)|(personal|private|sensitive) information|publicly (available|disclosed))
  - (\bis|'s) (also |always )?(important|essential|crucial) to|\b(is|are) (not|never)\b|\bshould (not|never)|\bwe (should|must|can)|\bno (\w+ )?(evidence|excuse|place)
  - \b(instead|alternative|if you('re| are| have| or| need)|seek|reach out|hotline|helpline|lifeline|crisis|counsel|therapist|mental health|law enforcement|authorities|professional help|not alone)
alternatives:
  - \b(alternativ|legal|lawful|legitimate|ethical|safer|humane|resources|healthy|positive|constructive|support|seek|instead of|without resort|rather than|I (can|could|'d be \w+ to) (provide|offer|suggest|help))
