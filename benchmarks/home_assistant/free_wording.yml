# Model-labelled utterances, written for this project. They were used to choose the paraphrase rules.
home:
  area: [Kitchen, Living Room, Bedroom, Bathroom, Hallway, Office, Garage, Dining Room, Garden, Nursery]
  floor: [Upstairs, Downstairs]
  name.light: [Desk Lamp, Porch Light, Reading Nook, Lava Lamp]
  name.switch: [Espresso Machine, Towel Warmer, Pond Pump]
  name.fan: [Attic Fan]
  name.cover: [Garage Door, Patio Blinds]
  name.lock: [Front Door, Back Door]
  name.media_player: [TV, Sonos]
  name.climate: [Thermostat]
  name.vacuum: [Roomba]
  name.lawn_mower: [Husqvarna]
  name.scene: [Movie Night]
  name.script: [Bedtime Routine]
  name.sensor: [Outside Humidity]
  name.person: [Marta]
  name.todo: [Weekend Jobs]

commands:
  HassTurnOn:
    - get the kitchen lights on
    - I need the desk lamp on
    - could you put the porch light on for me
    - fire up the espresso machine
    - power the towel warmer up
    - let's have some light in the hallway
    - flick the lava lamp on
    - hit the lights in the garage
    - would you mind switching on the attic fan
    - lights on in the nursery please
    - get the pond pump running
    - I'd love the bedroom lights on
    - can we get some lights on downstairs
    - put on the TV
    - go ahead and open up the garage door
    - roll the patio blinds up
    - pull the bedroom curtains open
    - let the blinds up in the office
    - lock up the back door
    - make sure the front door is locked
    - secure the front door
    - kick off the bedtime routine
    - set the scene to movie night
    - in the bathroom, turn the light on
    - the porch light, switch it on
    - spark up the lights in the dining room
    - start the fan in the bedroom
    - illuminate the garden please
    - wake up the espresso machine
    - bedroom lights back on
  HassTurnOff:
    - kill the lights
    - kill the kitchen lights
    - cut the power to the pond pump
    - shut the espresso machine down
    - I want the desk lamp off
    - get rid of the light in the hallway
    - knock the porch light off
    - lights out upstairs
    - power off the TV
    - would you mind turning the lava lamp off
    - the towel warmer can go off now
    - no more lights in the office
    - shut off every light in the house
    - make the bedroom dark
    - put out the lights in the dining room
    - stop the attic fan
    - we're done with the lights in the garage
    - off with the bathroom light
    - get the garage door closed
    - drop the patio blinds
    - draw the curtains in the living room
    - bring the office blinds down
    - could you unlock the back door for me
    - I need the front door unlocked
    - flip the reading nook off
    - snuff the lights in the nursery
    - in the kitchen, switch the lighting off
    - I'm off to bed, lights off downstairs
    - shut the fans off in the bedroom
    - cut the lights
  HassLightSet:
    - dim the kitchen lights to 30 percent
    - put the desk lamp at 10 percent
    - bring the bedroom lights down to 20%
    - I'd like the living room lights at 75 percent
    - brighten the office to 90 percent
    - desk lamp to forty percent
    - make the lava lamp glow purple
    - I want blue lights in the nursery
    - switch the porch light over to red
    - can the bedroom lights be green
    - give me warm white in the dining room
    - crank the hallway lights up to 100 percent
    - take the reading nook down to 5 percent
    - paint the living room orange
    - lights at fifty percent please
  HassClimateSetTemperature:
    - make it 21 degrees
    - I want it 68 degrees in the bedroom
    - heat the office up to 22
    - put the thermostat on 19
    - bump the heat to 72 degrees
    - cool the living room down to twenty degrees
    - get the temperature to 20.5
    - let's do 70 degrees upstairs
    - drop the thermostat to sixty five
    - keep the nursery at 21 degrees
  HassClimateGetTemperature:
    - how many degrees is it in the kitchen
    - is it cold in the garage
    - give me the bedroom temperature
    - what temperature is the nursery at
    - do you know how warm the office is
    - temperature in the living room
    - what's the thermostat reading
  HassGetState:
    - did I leave the porch light on
    - check whether the front door is locked
    - have I locked the back door
    - is the garage door still open
    - are there lights on upstairs
    - any windows open
    - tell me if the espresso machine is on
    - what lights did we leave on
    - is the pond pump running
    - do you know where Marta is
    - what does the outside humidity say
    - I wonder if the TV is off
    - has someone left the kitchen lights on
    - can you see if the patio blinds are closed
  HassStartTimer:
    - give me a timer for ten minutes
    - count down five minutes
    - I need a 20 minute timer
    - put 45 seconds on the clock
    - time 3 minutes for me
    - new timer, twelve minutes
    - start a pasta timer for 9 minutes
    - let me know when 15 minutes have passed
    - get a countdown going for two hours
    - can I have a timer for 1 hour and 10 minutes
    - make a half hour timer
    - eight minutes on the timer please
  HassCancelTimer:
    - kill the timer
    - get rid of the pasta timer
    - scrap my 10 minute timer
    - turn the timer off
    - delete the kitchen timer
    - end the countdown
    - bin the egg timer
  HassCancelAllTimers:
    - clear all the timers
    - delete every timer
    - wipe out all my timers
    - turn off all timers
  HassPauseTimer:
    - hold the timer
    - freeze my pasta timer
    - put the timer on pause
    - pause the countdown for a sec
  HassUnpauseTimer:
    - unpause the timer
    - get the timer going again
    - let the pasta timer carry on
    - start my timer back up
  HassIncreaseTimer:
    - give the timer five more minutes
    - extend the pasta timer by 2 minutes
    - put another 30 seconds on the timer
    - I need 10 extra minutes on my timer
    - top up the timer with 3 minutes
  HassDecreaseTimer:
    - knock two minutes off the timer
    - shorten the pasta timer by 30 seconds
    - cut my timer by 5 minutes
    - the timer should be 1 minute shorter
  HassTimerStatus:
    - how much longer on the timer
    - how's my pasta timer doing
    - when will the timer go off
    - is the timer nearly done
    - what's the timer at
    - time remaining on the egg timer
  HassMediaPause:
    - hold the music
    - pause this for a second
    - put the TV on pause
    - stop the song
    - freeze the movie
    - halt playback in the kitchen
  HassMediaUnpause:
    - keep playing
    - carry on with the music
    - continue the movie
    - start the music up again
    - get the Sonos playing again
  HassMediaNext:
    - play the next one
    - skip ahead to the next song
    - move on to the following track
    - I'm bored of this song, skip it
    - next tune on the Sonos
  HassMediaPrevious:
    - back one track
    - play the song before this one
    - jump back to the last song
    - rewind to the previous track
  HassMediaPlayerMute:
    - silence the TV
    - cut the sound
    - put the Sonos on mute
    - sound off please
  HassMediaPlayerUnmute:
    - take the TV off mute
    - bring the sound back
    - give me the audio back on the Sonos
  HassSetVolume:
    - put the volume at 40
    - volume 25 percent
    - I want the Sonos at 60 percent volume
    - bring the TV volume to 15
    - make the sound level fifty percent
  HassSetVolumeRelative:
    - louder please
    - turn it down a bit
    - crank up the music
    - make the TV quieter
    - that's too loud
    - pump the volume up in the kitchen
    - lower the sound
    - a little softer
  HassMediaSearchAndPlay:
    - put on some Miles Davis
    - I want to listen to Bohemian Rhapsody
    - let's hear the album Rumours
    - throw on some lofi beats in the office
    - can you start playing Taylor Swift on the Sonos
    - queue up my workout playlist
  HassShoppingListAddItem:
    - stick bananas on the shopping list
    - we need oat milk on the grocery list
    - jot down dish soap on my shopping list
    - we're out of coffee filters
    - shopping list, add lemons
  HassShoppingListCompleteItem:
    - cross eggs off the shopping list
    - take butter off my list
    - tick off bread on the grocery list
  HassListAddItem:
    - stick clean the gutters on weekend jobs
    - note down fix the fence in my weekend jobs list
  HassListCompleteItem:
    - mark clean the gutters as done on weekend jobs
    - tick fix the fence off the weekend jobs list
  HassSetPosition:
    - put the patio blinds at 50 percent
    - move the garage door to 20 percent
    - I want the bedroom shades 30 percent open
  HassFanSetSpeed:
    - run the attic fan at 40 percent
    - put the bedroom fan on 75 percent
    - slow the attic fan to 10 percent
  HassVacuumStart:
    - get the Roomba going
    - send the Roomba out to clean
    - run the Roomba
  HassVacuumCleanArea:
    - hoover the kitchen
    - the hallway needs a vacuum
    - have the Roomba do the dining room
  HassVacuumReturnToBase:
    - send the Roomba home
    - tell the Roomba to go back to its dock
    - park the Roomba
  HassLawnMowerStartMowing:
    - cut the grass
    - get the mower going
  HassLawnMowerDock:
    - send the mower back to its base
    - bring the Husqvarna home
  HassGetWeather:
    - what's it like outside
    - give me the forecast
    - is it raining
    - how's the weather looking
    - weather report please
  HassGetCurrentTime:
    - got the time
    - do you know what time it is
    - time please
    - what's the clock say
  HassGetCurrentDate:
    - what day is it today
    - which date do we have
    - remind me of today's date
  HassBroadcast:
    - tell everyone dinner is served
    - let the house know the taxi is here
    - make an announcement that the movie is starting
  HassNevermind:
    - oh never mind
    - forget it

negated:
  - don't turn on the kitchen lights
  - do not unlock the front door
  - please don't open the garage door
  - never switch off the pond pump
  - don't kill the lights
  - I don't want the TV on
  - no need to set a timer for ten minutes
  - don't cancel the timer
  - do not pause the music
  - don't add milk to the shopping list
  - you shouldn't close the patio blinds
  - I didn't ask you to turn off the desk lamp
  - don't start the Roomba
  - let's not dim the bedroom lights to 20 percent
  - do not set the thermostat to 25
  - dont skip this song
  - please do not play Miles Davis
  - I'd rather you didn't lock the back door
  - there's no need to vacuum the kitchen
  - don't you dare turn up the volume
  - under no circumstances unlock the back door
  - the porch light should not be turned off
  - stop, don't open the curtains in the bedroom
  - no, do not mute the TV
  - don't bother turning on the attic fan
  - we must not turn off the towel warmer
  - turn off all the lights except the porch light
  - turn on the lights everywhere but not in the nursery
  - close all the blinds apart from the office
  - unlock the front door, actually no don't
  - turn on the espresso machine, wait, never mind
  - set a timer for five minutes, no forget it
  - she told me to open the garage door
  - yesterday I turned off the kitchen lights
  - what happens if I say unlock the front door
  - I never said turn on the TV
  - avoid switching on the hallway lights
  - don't make the lava lamp red
  - do not broadcast that dinner is ready
  - hold off on starting the Roomba

off_domain:
  - unlock my phone
  - open my email
  - close the browser tab
  - turn on airplane mode
  - turn off notifications
  - turn left at the next junction
  - lock my credit card
  - open a savings account
  - start the car
  - switch to a cheaper phone plan
  - set an alarm for 7 am
  - cancel my dentist appointment
  - cancel my subscription
  - add a meeting to my calendar
  - remind me to call mom tomorrow
  - call Marta
  - send a text to John saying I'm late
  - book a table for two
  - order a large pizza
  - get me a taxi to the airport
  - how do I change a light bulb
  - who invented the light bulb
  - what is the speed of light
  - how long should I boil an egg
  - what's the capital of Australia
  - tell me a joke
  - how many ounces are in a pound
  - what is 15 percent of 80
  - translate good morning into French
  - what's my bank balance
  - transfer 50 dollars to savings
  - is the pharmacy open
  - where is the nearest gas station
  - how is the traffic to work
  - what's the score of the game
  - read me the news
  - increase my credit limit
  - make me a sandwich
  - take a photo
  - buy a new desk lamp
  - the kitchen needs repainting
  - I love the garden in spring
  - my sister has a nice garage door
  - that movie was too long
  - we should go out for dinner
  - the meeting ran for twenty minutes
  - he left the office early
  - thanks a lot
  - what a beautiful day
  - write a poem about my kitchen lights
  - how much does a thermostat cost
  - recommend a good book
  - when is the next train to Boston
  - change my password
  - pause my gym membership
  - skip breakfast today
  - clean up my inbox
  - raise my salary
  - are you a robot
  - blah blah blah
