# Written for this project, and model-labelled.
version: "3.1"

nlu:
- intent: light_on
  examples: |
    - turn on the [kitchen](room) lights
    - switch the [bedroom](room) light on
    - lights on in the [hallway](room)
    - can you put the lights on in the [lounge](room)
    - it's too dark in the [garage](room)
    - turn the lamp on
    - I need some light in the [study](room)
    - light up the [dining room](room)
    - [bathroom](room) lights on please
    - Turn on the light in the [attic](room).
    - switch on the lights
    - put the [porch](room) light on
    - turn the [living room](room) and [kitchen](room) lights on
    - could you switch on the Hue lamp in the [nursery](room)?
    - 打开[卧室](room)的灯
    - 把[客厅](room)的灯打开
    - [厨房](room)开灯
    - 请把[书房](room)的台灯打开
    - 帮我开一下[阳台](room)的灯
    - 把[卧室](room)的LED灯打开
    - [卫生间](room)太暗了，开灯
    - 打开[客厅](room)的Hue灯
    - 把[走廊](room)的灯开一下
    - 开灯
    - 请打开[餐厅](room)的吊灯

- intent: light_off
  examples: |
    - turn off the [bedroom](room) lights
    - switch the [kitchen](room) light off
    - lights off in the [garage](room)
    - kill the lights in the [living room](room)
    - can you turn the lamp off in the [study](room)
    - lights out
    - put out the [porch](room) light
    - [hallway](room) lights off
    - Switch off the light in the [loo](room), please.
    - turn off all the lights
    - I left the [basement](room) light on, turn it off
    - turn the [nursery](room) and [guest room](room) lights off
    - shut off the Hue lamp in the [office](room)
    - 关掉[卧室](room)的灯
    - 把[客厅](room)的灯关掉
    - [厨房](room)关灯
    - 请把[书房](room)的Hue灯关了
    - 帮我关一下[卫生间](room)的灯
    - 把[阳台](room)的LED灯关掉
    - 把[卧室](room)的台灯关了
    - 关闭[走廊](room)的灯
    - 把[餐厅](room)的吊灯关掉
    - 关灯
    - 把[厨房](room)的Hue灯关上

- intent: heat_room
  examples: |
    - heat the [bedroom](room)
    - heat the [garage](room)
    - heat the [guest room](room) please
    - warm up the [living room](room)
    - warm the [nursery](room)
    - turn the heating on in the [study](room)
    - it's freezing in the [bathroom](room)
    - heat the [kitchen](room) to [21](temperature) degrees
    - set the [lounge](room) thermostat to [19.5](temperature)
    - make the [office](room) warmer
    - can you heat up the [dining room](room)?
    - put the heating on
    - warm the [basement](room) to [eighteen](temperature) degrees
    - I'm cold, turn up the heat in the [attic](room)
    - Heat the [hallway](room).
    - set the heating to [20 point 5](temperature)
    - heat the [workshop](room) for me
    - get the [conservatory](room) up to [twenty two](temperature) degrees

- intent: set_appliance
  examples: |
    - set the [oven](appliance) to [200](temperature)
    - [oven](appliance) to [220](temperature) degrees
    - preheat the [oven](appliance) to [175](temperature)
    - [oven](appliance) to [160 point 5](temperature)
    - put the [oven](appliance) on at [two hundred](temperature) degrees
    - turn the [oven](appliance) down to [150.5](temperature)
    - can you get the [oven](appliance) to [190 point 5](temperature) degrees
    - [freezer](appliance) to [-20](temperature)
    - set the [freezer](appliance) to [-16.5](temperature)
    - [freezer](appliance) to [minus eighteen](temperature)
    - turn the [freezer](appliance) down to [-22.5](temperature) degrees
    - keep the [deep freeze](appliance) at [minus 19 point 5](temperature)
    - change the [freezer](appliance) temperature to [-15](temperature)
    - [fridge](appliance) to [3.5](temperature)
    - set the [fridge](appliance) to [four](temperature) degrees
    - I want the [refrigerator](appliance) at [2 point 5](temperature)
    - Set the [grill](appliance) to [240](temperature), please.
    - [kettle](appliance) to [85](temperature)
    - [grill](appliance) to [two hundred and ten](temperature)
    - [freezer](appliance) to [-21.5](temperature) please
    - set the [kettle](appliance) to [seventy point five](temperature) degrees

- intent: add_to_list
  examples: |
    - add [milk](item) to the shopping list
    - add [eggs](item) [flour](item) [butter](item)
    - add [apples](item) [pears](item)
    - put [bread](item) [cheese](item) [ham](item) on the list
    - add [onions](item) [garlic](item) [ginger](item) [limes](item)
    - we need [olive oil](item) and [pasta](item)
    - add [carrots](item), [celery](item) and [lentils](item) to my list
    - we're out of [dish soap](item)
    - add [beans](item) [noodles](item) [spinach](item) to the shopping list
    - put [peanut butter](item) on the grocery list
    - remember to buy [batteries](item)
    - add [salt](item) [pepper](item) [sugar](item)
    - can you add [yogurt](item) [honey](item) [oats](item) please
    - Add [tomatoes](item), [basil](item), [mozzarella](item).
    - buy [bananas](item) [grapes](item) [plums](item)
    - add [toilet paper](item) [shampoo](item)
    - we need [potatoes](item) [cabbage](item) [bacon](item)
    - add [orange juice](item) and [cereal](item)
    - add [mushrooms](item) [chicken](item) [couscous](item)
    - stick [coffee beans](item) on the shopping list
    - add [kale](item) [salmon](item) [lemons](item)
    - add [vinegar](item)

- intent: get_directions
  examples: |
    - directions to [14 Mill Lane](address)
    - directions to [221 St. John's Ave.](address)
    - how do I get to [8 O'Connell St.](address)
    - navigate to [1600 N. Lake Shore Dr.](address)
    - take me to [5 King's Rd.](address)
    - directions to [St. Mary's Hospital](address) please
    - drive to [40-42 High Street](address)
    - show me the way to [7 Queen's Sq., Bath](address)
    - get directions to [310 W. 3rd St., Apt. 4](address)
    - what's the fastest route to [12 Mt. Pleasant Rd.](address)
    - I need directions to [the airport](address)
    - navigate to [63 St. Paul's Cres.](address) now
    - how far is it to [2B Baker's Yard](address)?
    - directions to [77 Dr. Martin Luther King Jr. Blvd.](address)
    - take me to [the train station](address)
    - route to [18 Stratford-upon-Avon Road](address)
    - can you guide me to [3 Bishop's Ct.](address)
    - directions to [26 St. Peter's Rd.](address)
    - find a route to [450 Elm Avenue](address) please

- intent: order_drink
  examples: |
    - order [a]{"entity": "count", "group": "1"} [small]{"entity": "size", "group": "1"} [coffee]{"entity": "drink", "group": "1"}
    - [two]{"entity": "count", "group": "1"} [large]{"entity": "size", "group": "1"} [lattes]{"entity": "drink", "group": "1"} please
    - [one]{"entity": "count", "group": "1"} [small]{"entity": "size", "group": "1"} [tea]{"entity": "drink", "group": "1"} and [two]{"entity": "count", "group": "2"} [big]{"entity": "size", "group": "2"} [coffees]{"entity": "drink", "group": "2"}
    - [three]{"entity": "count", "group": "1"} [big]{"entity": "size", "group": "1"} [lattes]{"entity": "drink", "group": "1"} and [one]{"entity": "count", "group": "2"} [medium]{"entity": "size", "group": "2"} [tea]{"entity": "drink", "group": "2"}
    - I'd like [one]{"entity": "count", "group": "1"} [medium]{"entity": "size", "group": "1"} [cappuccino]{"entity": "drink", "group": "1"}
    - get me [two]{"entity": "count", "group": "1"} [espressos]{"entity": "drink", "group": "1"} and [a]{"entity": "count", "group": "2"} [large]{"entity": "size", "group": "2"} [hot chocolate]{"entity": "drink", "group": "2"}
    - [two]{"entity": "count", "group": "1"} [small]{"entity": "size", "group": "1"} [teas]{"entity": "drink", "group": "1"} and [three]{"entity": "count", "group": "2"} [large]{"entity": "size", "group": "2"} [mochas]{"entity": "drink", "group": "2"}
    - make me [a]{"entity": "count", "group": "1"} [cuppa]{"entity": "drink", "group": "1"}
    - can I have [a]{"entity": "count", "group": "1"} [big]{"entity": "size", "group": "1"} [latte]{"entity": "drink", "group": "1"} and [a]{"entity": "count", "group": "2"} [little]{"entity": "size", "group": "2"} [espresso]{"entity": "drink", "group": "2"}
    - order [4]{"entity": "count", "group": "1"} [regular]{"entity": "size", "group": "1"} [americanos]{"entity": "drink", "group": "1"}
    - [one]{"entity": "count", "group": "1"} [large]{"entity": "size", "group": "1"} [mocha]{"entity": "drink", "group": "1"} and [one]{"entity": "count", "group": "2"} [small]{"entity": "size", "group": "2"} [cappuccino]{"entity": "drink", "group": "2"}
    - [four]{"entity": "count", "group": "1"} [teas]{"entity": "drink", "group": "1"} and [two]{"entity": "count", "group": "2"} [lattes]{"entity": "drink", "group": "2"}
    - we'll have [two]{"entity": "count", "group": "1"} [medium]{"entity": "size", "group": "1"} [coffees]{"entity": "drink", "group": "1"}, [one]{"entity": "count", "group": "2"} [small]{"entity": "size", "group": "2"} [latte]{"entity": "drink", "group": "2"} and [three]{"entity": "count", "group": "3"} [teas]{"entity": "drink", "group": "3"}
    - [three]{"entity": "count", "group": "1"} [large]{"entity": "size", "group": "1"} [teas]{"entity": "drink", "group": "1"}
    - [two]{"entity": "count", "group": "1"} [big]{"entity": "size", "group": "1"} [cappuccinos]{"entity": "drink", "group": "1"} and [one]{"entity": "count", "group": "2"} [small]{"entity": "size", "group": "2"} [coffee]{"entity": "drink", "group": "2"}
    - I want [one]{"entity": "count", "group": "1"} [flat white]{"entity": "drink", "group": "1"}
    - Order [2]{"entity": "count", "group": "1"} [small]{"entity": "size", "group": "1"} [mochas]{"entity": "drink", "group": "1"} and [1]{"entity": "count", "group": "2"} [big]{"entity": "size", "group": "2"} [tea]{"entity": "drink", "group": "2"}.
    - [five]{"entity": "count", "group": "1"} [small]{"entity": "size", "group": "1"} [espressos]{"entity": "drink", "group": "1"} and [two]{"entity": "count", "group": "2"} [medium]{"entity": "size", "group": "2"} [lattes]{"entity": "drink", "group": "2"} please
    - bring us [three]{"entity": "count", "group": "1"} [medium]{"entity": "size", "group": "1"} [teas]{"entity": "drink", "group": "1"} plus [one]{"entity": "count", "group": "2"} [large]{"entity": "size", "group": "2"} [latte]{"entity": "drink", "group": "2"}
    - [one]{"entity": "count", "group": "1"} [big]{"entity": "size", "group": "1"} [americano]{"entity": "drink", "group": "1"} and [four]{"entity": "count", "group": "2"} [small]{"entity": "size", "group": "2"} [hot chocolates]{"entity": "drink", "group": "2"}

- intent: send_message
  examples: |
    - text [Ana](recipient) that [dinner is ready](message)
    - text [Marcus](recipient) that [I am on my way](message)
    - tell [Priya](recipient) [I'll call her tonight](message)
    - send a message to [Dad](recipient) saying [happy birthday](message)
    - message [Tomasz](recipient) that [the train is late](message)
    - text [Mum](recipient) [I got home safely](message)
    - let [Chiamaka](recipient) know that [I am stuck in traffic](message)
    - send [Wei Ling](recipient) a text saying [see you at six](message)
    - text [Giovanni Russo](recipient) that [we are outside](message)
    - tell [Aunt Rose](recipient) that [the parcel arrived](message)
    - Text [Hiroshi](recipient), [running ten minutes behind](message).
    - can you text [Fatima](recipient) that [I am sorry](message)
    - send a text to [Ingrid](recipient)
    - message [Kwabena](recipient) [are you free tomorrow](message)
    - text [Siobhan](recipient) that [the meeting has moved](message)
    - write to [Jean-Luc](recipient) that [I will be there soon](message)
    - text [Vasquez](recipient) that [I forgot my keys](message)
    - tell [Ben](recipient) [the kitchen light is broken](message)
    - message [Mary Beth](recipient) [good luck today](message)
    - text [Noor](recipient)
    - let [Grandpa](recipient) know [we need more milk](message)
    - text [Thandiwe](recipient) that [I am nearly done](message)

- intent: get_weather
  examples: |
    - weather in [Paris](city)
    - what's the weather like in [Tokyo](city)
    - weather in [Thiruvananthapuram](city)
    - is it raining in [Glasgow](city)?
    - forecast for [San Francisco](city) [tomorrow](day)
    - how cold is it in [Reykjavík](city)
    - will it snow in [Oslo](city) [on Friday](day)
    - weather in [Antananarivo](city) [today](day)
    - what's the weather
    - do I need an umbrella [tomorrow](day)
    - What is the forecast for [Buenos Aires](city)?
    - [Nairobi](city) weather
    - how hot will it be in [Albuquerque](city) [this weekend](day)
    - tell me the weather in [São Paulo](city)
    - weather in [Ljubljana](city) please
    - is it sunny in [NYC](city) [today](day)
    - weather for [Bydgoszcz](city)
    - will it be windy [on Sunday](day)
    - what's the temperature in [Kuala Lumpur](city)
    - weather in [Yamoussoukro](city)

- intent: set_timer
  examples: |
    - set a timer for [ten minutes](duration)
    - start a [5 minute](duration) timer
    - timer for [an hour and a half](duration)
    - can you set a timer for [45 seconds](duration)
    - count down [twenty minutes](duration)
    - Set a timer for [2 hours](duration).
    - start a timer
    - give me a [three minute](duration) timer
    - I need a timer for [half an hour](duration)
    - time [12 minutes](duration) for the pasta
    - new timer, [90 seconds](duration)
    - put a timer on for [25 minutes](duration) please
    - start the timer for [one hour](duration)
    - set a [fifteen minute](duration) countdown

- intent: pause_timer
  examples: |
    - pause my timer
    - pause timer
    - pause the timer please
    - can you pause the timer
    - hold the timer
    - pause the countdown
    - put the timer on hold
    - stop the timer for a moment
    - Pause the timer, thanks.
    - freeze the countdown
    - please pause that timer
    - pause the timer for now
    - hang on, pause the timer
    - suspend my timer

- intent: play_music
  examples: |
    - play some [blues](genre)
    - play [jazz](genre)
    - put on some [classical](genre) music
    - play [Nina Simone](artist)
    - I want to hear [Fela Kuti](artist)
    - play some [hip hop](genre) in the [kitchen](room)
    - play something by [Beyoncé](artist)
    - can you play [the Beatles](artist) in the [lounge](room)
    - play some music
    - Play some [reggae](genre), please.
    - shuffle songs by [Sigur Rós](artist)
    - let's have some [jazz](genre)
    - play [Adele](artist)
    - start a [folk](genre) playlist
    - play some [rock](genre)
    - put [Miles Davis](artist) on in the [study](room)
    - play some [soul](genre) for me
    - I'm in the mood for [techno](genre)
    - play [Motörhead](artist) 🎸
    - 🎶 play [Shakira](artist)

- synonym: living room
  examples: |
    - lounge
    - front room
    - 客厅

- synonym: bedroom
  examples: |
    - 卧室

- synonym: kitchen
  examples: |
    - 厨房

- synonym: study
  examples: |
    - 书房

- synonym: bathroom
  examples: |
    - loo
    - 卫生间

- synonym: hallway
  examples: |
    - 走廊

- synonym: dining room
  examples: |
    - 餐厅

- synonym: balcony
  examples: |
    - 阳台

- synonym: freezer
  examples: |
    - deep freeze

- synonym: fridge
  examples: |
    - refrigerator

- synonym: large
  examples: |
    - big

- synonym: medium
  examples: |
    - regular

- synonym: small
  examples: |
    - little

- synonym: tea
  examples: |
    - teas
    - cuppa

- synonym: coffee
  examples: |
    - coffees

- synonym: latte
  examples: |
    - lattes

- synonym: espresso
  examples: |
    - espressos

- synonym: mocha
  examples: |
    - mochas

- synonym: cappuccino
  examples: |
    - cappuccinos

- synonym: americano
  examples: |
    - americanos

- synonym: hot chocolate
  examples: |
    - hot chocolates

- synonym: New York
  examples: |
    - NYC

- lookup: item
  examples: |
    - almonds
    - anchovies
    - apricots
    - artichokes
    - asparagus
    - avocados
    - bagels
    - barley
    - beets
    - biscuits
    - bleach
    - broccoli
    - buns
    - capers
    - cashews
    - cherries
    - chickpeas
    - chives
    - cinnamon
    - cocoa
    - cod
    - crackers
    - cucumbers
    - cumin
    - dill
    - fennel
    - feta
    - foil
    - gnocchi
    - granola
    - hummus
    - jam
    - kefir
    - ketchup
    - lamb
    - lard
    - lettuce
    - marmalade
    - melons
    - mint
    - muesli
    - mustard
    - napkins
    - nutmeg
    - okra
    - olives
    - oregano
    - paprika
    - parsley
    - peaches
    - peas
    - pickles
    - polenta
    - pork
    - prawns
    - raisins
    - rhubarb
    - sage
    - sausages
    - shallots
    - sponges
    - squash
    - tahini
    - tarragon
    - tissues
    - toast
    - toothpaste
    - tortillas
    - trout
    - turnips
    - vanilla
    - wasabi
    - yeast

- lookup: room
  examples: |
    - attic
    - balcony
    - basement
    - bathroom
    - bedroom
    - cellar
    - conservatory
    - dining room
    - front room
    - garage
    - guest room
    - hallway
    - kitchen
    - laundry room
    - living room
    - loo
    - lounge
    - nursery
    - office
    - pantry
    - porch
    - scullery
    - study
    - workshop
    - 卧室
    - 客厅
    - 厨房
    - 书房
    - 卫生间
    - 走廊
    - 餐厅
    - 阳台

- regex: temperature
  examples: |
    - -?\d+(\.\d+)?( point \d+)?
