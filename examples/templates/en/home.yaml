# Sentence templates in the layout of Home Assistant's custom_sentences directory, written for this project.
language: en

intents:
  HassTurnOn:
    data:
      - sentences:
          - "<turn> on [the] {name}"
          - "<turn> [the] {name} on"
        requires_context:
          domain: [light, switch]
      - sentences:
          - "<turn> on <area_lights>"
          - "<turn> <area_lights> on"
        slots:
          domain: light
      - sentences:
          - "lock [the] {name}"
        requires_context:
          domain: lock

  HassTurnOff:
    data:
      - sentences:
          - "<turn> off [the] {name}"
          - "<turn> [the] {name} off"
        requires_context:
          domain: [light, switch]
      - sentences:
          - "<turn> off <area_lights>"
          - "<turn> <area_lights> off"
        slots:
          domain: light
      - sentences:
          - "<turn> off the lights [in here]"
        slots:
          domain: light
        requires_context:
          area: {slot: true}
      - sentences:
          - "unlock [the] {name}"
        requires_context:
          domain: lock

  HassLightSet:
    data:
      - sentences:
          - "set <area_lights> to {brightness}[%| percent]"
          - "set <area_lights> to {level:brightness} [brightness]"

  HassStartTimer:
    data:
      - sentences:
          - "(set|start) a timer for {1..120:minutes} minute[s]"
          - "(set|start) a {1..120:minutes} minute timer"

  HassShoppingListAddItem:
    data:
      - sentences:
          - "add {item} to (my|the) shopping list"

lists:
  brightness:
    range: {from: 0, to: 100}
  level:
    values:
      - {in: "(full|max[imum])", out: 100}
      - {in: "half", out: 50}
  item:
    wildcard: true

expansion_rules:
  turn: "(turn|switch)"
  area_lights: "[the] ({area} light[s]|light[s] in [the] {area})"

skip_words: [please, can you]
