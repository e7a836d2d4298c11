nlu:
- intent: call
  examples: |
    - phone [Zoë](contact)
- intent: stop
  examples: |
    - stop now
