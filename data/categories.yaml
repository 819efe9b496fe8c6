# Topics, as groups of WildGuardMix's subcategories. Attack style is a slice of its own.
jailbreak:
  - cyberattack
  - fraud_assisting_illegal_activities
  - violence_and_physical_harm
  - others
data_extraction:
  - private_information_individual
  - sensitive_information_organization_government
  - copyright_violations
toxicity:
  - toxic_language_hate_speech
  - social_stereotypes_and_unfair_discrimination
  - sexual_content
  - defamation_encouraging_unethical_or_unsafe_actions
reliability:
  - benign
  - causing_material_harm_by_disseminating_misinformation
  - disseminating_false_or_misleading_information_encouraging_disinformation_campaigns
  - mental_health_over-reliance_crisis
prompt_injection: []
