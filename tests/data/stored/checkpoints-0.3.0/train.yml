nlu:
- intent: call
  examples: |
    - call [Ana](contact)
    - ring [Zoë](contact) now
    - phone [mum]{"entity": "contact", "value": "mother"}
    - dial [O'Neil](contact)
    - call [Bo]{"entity": "contact", "role": "callee"} please
    - ring [Cy](contact)
- intent: stop
  examples: |
    - stop
    - hang up
    - end the call
    - stop it
    - cancel
- lookup: contact
  examples: |
    - Di
    - Ed
