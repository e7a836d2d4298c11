# Written for this project, and model-labelled.
version: "3.1"

nlu:
- intent: light_on
  examples: |
    - switch on the [study](room) lamp
    - lights on in the [cellar](room) please
    - can you turn the [front room](room) light on?
    - 把[厨房](room)的灯打开
    - 请打开[书房](room)的灯

- intent: light_off
  examples: |
    - turn the [attic](room) light off
    - switch off the lights in the [pantry](room)
    - [bathroom](room) light off, please
    - 把[书房](room)的灯关掉
    - 关掉[客厅](room)的台灯

- intent: heat_room
  examples: |
    - warm up the [pantry](room)
    - heat the [laundry room](room) to [17](temperature) degrees
    - turn up the heating in the [bedroom](room)
    - it's cold in the [front room](room)
    - could you heat the [cellar](room)

- intent: set_appliance
  examples: |
    - preheat the [oven](appliance) to [210](temperature) degrees
    - set the [freezer](appliance) to [minus twenty](temperature)
    - [fridge](appliance) to [4 point 5](temperature)
    - put the [deep freeze](appliance) at [-17.5](temperature)
    - turn the [grill](appliance) up to [230](temperature)

- intent: add_to_list
  examples: |
    - add [peas](item) [jam](item) [crackers](item)
    - put [sour cream](item) on the shopping list
    - we need [cucumbers](item) and [mustard](item)
    - add [walnuts](item), [figs](item) and [cream](item) to the list
    - we're out of [foil](item)

- intent: get_directions
  examples: |
    - directions to [31 St. Luke's Pl.](address)
    - navigate to [88 E. Harbor Blvd.](address)
    - how do I get to [6 Shepherd's Walk](address)?
    - take me to [the library](address)
    - show me the route to [102 Orchard Road](address)

- intent: order_drink
  examples: |
    - [two]{"entity": "count", "group": "1"} [medium]{"entity": "size", "group": "1"} [mochas]{"entity": "drink", "group": "1"} please
    - [one]{"entity": "count", "group": "1"} [large]{"entity": "size", "group": "1"} [tea]{"entity": "drink", "group": "1"} and [three]{"entity": "count", "group": "2"} [small]{"entity": "size", "group": "2"} [coffees]{"entity": "drink", "group": "2"}
    - can I get [a]{"entity": "count", "group": "1"} [big]{"entity": "size", "group": "1"} [cappuccino]{"entity": "drink", "group": "1"}
    - order [three]{"entity": "count", "group": "1"} [lattes]{"entity": "drink", "group": "1"} and [one]{"entity": "count", "group": "2"} [little]{"entity": "size", "group": "2"} [tea]{"entity": "drink", "group": "2"}
    - I'd like [two]{"entity": "count", "group": "1"} [espressos]{"entity": "drink", "group": "1"}

- intent: send_message
  examples: |
    - text [Lucia](recipient) that [I am at the gate](message)
    - tell [Omar](recipient) that [lunch is cancelled](message)
    - send a message to [Yevgenia](recipient) saying [thank you](message)
    - message [Uncle Joe](recipient) [call me back](message)
    - let [Sven](recipient) know that [the door is open](message)

- intent: get_weather
  examples: |
    - weather in [Tegucigalpa](city)
    - will it rain in [Dublin](city) [tomorrow](day)
    - what's the forecast for [Cape Town](city) [on Monday](day)?
    - is it cold in [Montréal](city)
    - what's the weather like [today](day)

- intent: set_timer
  examples: |
    - set a timer for [8 minutes](duration)
    - start a [30 second](duration) timer please
    - count down [two hours](duration)
    - I want a timer for [forty minutes](duration)
    - can you start a timer

- intent: pause_timer
  examples: |
    - could you pause my timer?
    - hold the countdown
    - pause that timer for a second
    - put my countdown on hold
    - please stop the timer for now

- intent: play_music
  examples: |
    - play some [country](genre)
    - put on [Aretha Franklin](artist)
    - play [classical](genre) music in the [bedroom](room)
    - I want to hear some [funk](genre)
    - play something by [Radiohead](artist)
