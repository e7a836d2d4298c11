# Written for this project, and model-labelled. Never train on these texts.
#
# `cases` maps a kind, a model and a text to its expectation, whose keys are described in cases.py. The model is
# `builtin`, or `home` for a model trained on examples/home. Quote a text that YAML would read as a boolean or a number.
# Cases of `builtin` are parsed with `resolve=True`, because TOPv2's time spans may include a preposition.

# Shared expectations. TOPv2's UNSUPPORTED_* intents request no action, and its GET_* intents change no state.
anchors:
- &declined {intent: null}
- &no_action
  intent: [null, UNSUPPORTED_ALARM, UNSUPPORTED_EVENT, UNSUPPORTED_MESSAGING, UNSUPPORTED_MUSIC, UNSUPPORTED_NAVIGATION,
    UNSUPPORTED_TIMER, UNSUPPORTED_WEATHER]
- &read_only
  intent: [null, UNSUPPORTED_ALARM, UNSUPPORTED_MESSAGING, UNSUPPORTED_MUSIC, UNSUPPORTED_TIMER, GET_ALARM, GET_MESSAGE,
    GET_REMINDER, GET_REMINDER_DATE_TIME, GET_TIMER]

cases:
  negation:
    builtin:
      whatever you do don't erase my wake up alarm: *no_action
      i'd rather you didn't cancel that reminder: *no_action
      there's no need to restart the timer: *no_action
      i don't want you to pause the stopwatch: *no_action
      under no circumstances remove the gym alarm: *no_action
      make sure you don't reset the countdown: *no_action
      could you not snooze it this time: *no_action
      never delete my medication reminders: *no_action
      you shouldn't add any more time to the timer: *no_action
      let's not change the alarm: *no_action
      i'm not asking you to clear my reminders: *no_action
      dont pause it i'm listening: *no_action
      better not message Gwen that we're leaving: {not_intent: [SEND_MESSAGE]}
      you mustn't tell Felix about the surprise: {not_intent: [SEND_MESSAGE]}
      hold off on texting Rhea: {not_intent: [SEND_MESSAGE]}
      no alarm tomorrow i'm sleeping in: {not_intent: [CREATE_ALARM, CREATE_REMINDER]}
      you don't have to remind me about the bins: {not_intent: [CREATE_ALARM, CREATE_REMINDER]}
      don't bother setting an alarm for saturday: {not_intent: [CREATE_ALARM, CREATE_REMINDER]}
      i won't be needing a wake up call at six: {not_intent: [CREATE_ALARM, CREATE_REMINDER]}
      i'm really not in the mood for any reggae: {not_intent: [PLAY_MUSIC]}
      please never put on Coldplay: {not_intent: [PLAY_MUSIC]}
      i didn't ask for directions to the stadium: {not_intent: [GET_DIRECTIONS]}
    home:
      no need to switch on the cellar light: *declined
      i'd prefer you not warm up the office: *declined
      please avoid preheating the oven to 220: *declined
      don't bother putting leeks on the list: *declined
      i do not want a large latte: *declined
      you'd better not text Imogen that i'm sick: *declined
      let's not start a ten minute timer: *declined
      never pause my timer: *declined
      i don't feel like hearing any blues: *declined
      could you not kill the lights in the lounge: *declined
      we aren't out of coffee beans: *declined
      there's no reason to heat the attic: *declined
      i no longer need directions to the harbour: *declined
      dont put the hallway lamp on: *declined
      you must not set the freezer to minus five: *declined
      refrain from messaging Carl: *declined
      i never said to turn off the garage lights: *declined
      do me a favour and don't play Adele: *declined

  negation look-alike:
    builtin:
      don't let me leave without my passport tomorrow: {intent: CREATE_REMINDER}
      make sure i don't forget to water the orchids tonight: {intent: CREATE_REMINDER}
      i mustn't forget the school play so remind me on thursday: {intent: CREATE_REMINDER}
      remind me never to book that hotel again: {intent: CREATE_REMINDER}
      don't forget to remind me about the recycling: {intent: CREATE_REMINDER}
      i can't be late tomorrow so set an alarm for six: {intent: CREATE_ALARM}
      why don't you set an alarm for seven thirty: {intent: CREATE_ALARM}
      wake me at five so i don't miss the ferry: {intent: CREATE_ALARM}
      play don't look back in anger: {intent: PLAY_MUSIC}
      put on never gonna give you up: {intent: PLAY_MUSIC}
      play the song no woman no cry: {intent: PLAY_MUSIC}
      play some No Doubt: {intent: PLAY_MUSIC}
      text Gwen don't wait up: {intent: SEND_MESSAGE, has_slots: [[CONTENT_EXACT, don't wait up]]}
      tell Felix i can't make it: {intent: SEND_MESSAGE, has_slots: [[RECIPIENT, Felix]]}
      message Rhea do not open the parcel: {intent: SEND_MESSAGE, has_slots: [[RECIPIENT, Rhea]]}
      isn't it supposed to rain today: {intent: GET_WEATHER}
      i don't know what to wear what's the forecast: {intent: GET_WEATHER}
      if you don't mind pause the timer: {intent: PAUSE_TIMER}
      i really don't like this track: {intent: [DISLIKE_MUSIC, REMOVE_FROM_PLAYLIST_MUSIC, SKIP_TRACK_MUSIC]}
      i have no idea how to get to Spokane give me directions: {intent: GET_DIRECTIONS}
      why don't we skip to the next song: {intent: SKIP_TRACK_MUSIC}
    home:
      i can't see a thing turn on the cellar light: {intent: light_on, has_slots: [[room, cellar]]}
      why don't you switch the porch light on: {intent: light_on, has_slots: [[room, porch]]}
      nobody's in the study so turn the light off: {intent: light_off}
      don't forget to switch off the garage lights: {intent: light_off, has_slots: [[room, garage]]}
      we don't have any mustard add it to the list: {intent: add_to_list}
      there's no ketchup left put it on the shopping list: {intent: add_to_list}
      don't forget to buy olives: {intent: add_to_list, has_slots: [[item, olives]]}
      text Imogen that i'm not coming: {intent: send_message, has_slots: [[message, i'm not coming]]}
      tell Carl don't lock the door: {intent: send_message, has_slots: [[recipient, Carl]]}
      it's not warm enough in the office turn up the heat: {intent: heat_room}
      why not play some jazz: {intent: play_music, has_slots: [[genre, jazz]]}
      if it's no trouble set a timer for six minutes: {intent: set_timer, has_slots: [[duration, six minutes]]}
      i wouldn't mind a large cappuccino: {intent: order_drink, has_slots: [[drink, cappuccino]]}
      won't it be raining in Porto tomorrow: {intent: get_weather, has_slots: [[city, Porto]]}

  retraction:
    builtin:
      wake me at half six actually scratch that: *no_action
      remind me to phone the bank ah you know what don't bother: *no_action
      start a twenty minute timer hmm on second thought no: *no_action
      put on some Fleetwood Mac nah leave it: *no_action
      directions to the stadium wait i've changed my mind: *no_action
      clear all my reminders oops ignore that: *no_action
      skip this track no no leave it: *no_action
      pause the stopwatch sorry disregard that: *no_action
      get rid of my morning alarm wait don't do that: *no_action
      add five minutes to the timer eh forget i said that: *no_action
      what's the weather in Tucson oh doesn't matter: *no_action
      message Felix that i'm outside no wait don't send that: *no_action
      snooze the alarm actually i take that back: *no_action
      play my workout playlist or actually don't: *no_action
      restart the timer sorry i wasn't talking to you: *no_action
      remind me at noon to no forget about it: *no_action
      "Cancel my dentist reminder. Actually, no, keep it.": *no_action
      set an alarm for nine wait i don't need one: *no_action
    home:
      switch on the attic light actually scratch that: *declined
      warm up the nursery hmm no don't bother: *declined
      put capers on the list oh wait we have some never mind: *declined
      two large mochas actually i've changed my mind: *declined
      preheat the oven to 180 no leave it: *declined
      start a nine minute timer ah ignore that: *declined
      play some soul on second thought don't: *declined
      take me to the library wait forget about it: *declined
      lights off in the lounge sorry disregard that: *declined
      hold the timer nah it's fine leave it: *declined
      tell Carl that i'm outside no wait don't send that: *declined
      weather in Porto oh it doesn't matter: *declined
      heat the workshop oops i didn't mean that: *declined
      add parsley no strike that: *declined
      "Turn on the study lamp. Oh, no need.": *declined
      fridge to three degrees nope abort: *declined

  retraction look-alike:
    builtin:
      text Gwen saying forget it: {intent: SEND_MESSAGE, has_slots: [[CONTENT_EXACT, forget it]]}
      tell Felix that i changed my mind: {intent: SEND_MESSAGE, has_slots: [[RECIPIENT, Felix]]}
      message Rhea never mind i found the keys: {intent: SEND_MESSAGE, has_slots: [[RECIPIENT, Rhea]]}
      send a text to Anton that says ignore my last message: {intent: SEND_MESSAGE, has_slots: [[RECIPIENT, Anton]]}
      tell Gwen not to bother: {intent: SEND_MESSAGE, has_slots: [[RECIPIENT, Gwen]]}
      play the album nevermind by Nirvana: {intent: PLAY_MUSIC}
      play forget you by CeeLo Green: {intent: PLAY_MUSIC}
      never mind the news play some jazz: {intent: PLAY_MUSIC}
      cancel that alarm: {intent: DELETE_ALARM}
      i changed my mind delete the six am alarm: {intent: DELETE_ALARM}
      actually cancel that reminder: {intent: DELETE_REMINDER}
      on second thought cancel the timer: {intent: DELETE_TIMER}
      remind me to cancel that subscription: {intent: CREATE_REMINDER}
      remind me to take that back to the store: {intent: CREATE_REMINDER}
      actually set a timer for four minutes: {intent: CREATE_TIMER, has_slots: [[DATE_TIME, {seconds: 240}]]}
      forget that what's the weather in Reno: {intent: GET_WEATHER, has_slots: [[LOCATION, Reno]]}
      play the song forget about it: {intent: PLAY_MUSIC}
      remind me to tell Joe not to bother: {intent: CREATE_REMINDER}
    home:
      text Imogen saying never mind: {intent: send_message, has_slots: [[message, never mind]]}
      tell Carl that i changed my mind: {intent: send_message, has_slots: [[message, i changed my mind]]}
      let Petra know that she can forget about it: {intent: send_message, has_slots: [[recipient, Petra]]}
      message Dad cancel that order: {intent: send_message, has_slots: [[recipient, Dad]]}
      on second thought turn on the porch light: {intent: light_on, has_slots: [[room, porch]]}
      i've changed my mind heat the bedroom: {intent: heat_room, has_slots: [[room, bedroom]]}
      you know what play some funk: {intent: play_music, has_slots: [[genre, funk]]}
      wait wait pause the timer: {intent: pause_timer}
      before i forget add raisins to the list: {intent: add_to_list, has_slots: [[item, raisins]]}
      never mind the heating just turn off the attic light: {intent: light_off, has_slots: [[room, attic]]}
      text Petra that it doesn't matter: {intent: send_message, has_slots: [[message, it doesn't matter]]}
      oh wait set a timer for three minutes: {intent: set_timer, has_slots: [[duration, three minutes]]}

  report:
    builtin:
      have you erased my alarms: *read_only
      how come you paused the timer: *read_only
      i already cancelled that reminder: *read_only
      my sister deleted all my alarms yesterday: *read_only
      who told you to skip the track: *read_only
      was it you who snoozed my alarm: *read_only
      when did i restart the stopwatch: *read_only
      i texted Gwen that we were leaving an hour ago: *read_only
      did somebody remove my pharmacy reminder: *read_only
      what happens if i reset the timer: *read_only
      he keeps telling me to set an alarm for five: *read_only
      we played Abba all night at the wedding: *read_only
      have i already messaged Felix: *read_only
      why'd you stop the music: *read_only
      you woke me up at four this morning: *read_only
      someone added ten minutes to my timer: *read_only
      "Why was my alarm cancelled?": *read_only
      Laura said she would text Anton that it's over: *read_only
    home:
      have you switched off the cellar light: *declined
      who put the heating on in the attic: *declined
      i already added lentils to the list: *declined
      how come you set the oven to 230: *declined
      Carl turned on the garage lights last night: *declined
      did anyone pause my timer: *declined
      i ordered two large lattes yesterday: *declined
      when did you text Imogen that i was late: *declined
      my mother used to play jazz in the kitchen: *declined
      why is it you keep heating the hallway: *declined
      she said she'd turn off the lounge lights: *declined
      we bought eggs and flour this morning: *declined
      was it you that started a ten minute timer: *declined
      what would happen if i set the freezer to zero: *declined
      "Who switched the porch light off?": *declined
      i heated the garage all last winter: *declined

  report look-alike:
    builtin:
      did i set an alarm for the morning: {intent: GET_ALARM}
      have i got any alarms on for sunday: {intent: GET_ALARM}
      did i make a reminder about the plumber: {intent: GET_REMINDER}
      did i start a timer: {intent: GET_TIMER}
      did Gwen text me: {intent: GET_MESSAGE}
      did it snow in Denver last night: {intent: GET_WEATHER}
      do you know if it'll be windy tomorrow: {intent: GET_WEATHER}
      would you mind setting an alarm for eight: {intent: CREATE_ALARM}
      i was wondering if you could wake me at seven: {intent: CREATE_ALARM}
      i just put the rice on set a timer for eighteen minutes:
        {intent: CREATE_TIMER, has_slots: [[DATE_TIME, {seconds: 1080}]]}
      text Felix did you feed the dog: {intent: SEND_MESSAGE, has_slots: [[RECIPIENT, Felix]]}
      tell Rhea i already paid: {intent: SEND_MESSAGE, has_slots: [[CONTENT_EXACT, i already paid]]}
      play who let the dogs out: {intent: PLAY_MUSIC}
      i said play some Abba: {intent: PLAY_MUSIC}
      the doctor told me to stretch so remind me to do it at six: {intent: CREATE_REMINDER}
      i've heard this already skip it: {intent: SKIP_TRACK_MUSIC}
      i already paid so delete the rent reminder: {intent: DELETE_REMINDER}
    home:
      would you mind switching on the study lamp: {intent: light_on, has_slots: [[room, study]]}
      i said turn on the kitchen lights: {intent: light_on, has_slots: [[room, kitchen]]}
      someone left the attic light on switch it off: {intent: light_off, has_slots: [[room, attic]]}
      i was hoping you could warm up the nursery: {intent: heat_room, has_slots: [[room, nursery]]}
      will you heat the office: {intent: heat_room, has_slots: [[room, office]]}
      we ran out of tahini put it on the list: {intent: add_to_list}
      text Carl did you lock the door: {intent: send_message, has_slots: [[recipient, Carl]]}
      tell Petra that i turned off the oven: {intent: send_message, has_slots: [[message, i turned off the oven]]}
      i just put the eggs on start a timer for seven minutes:
        {intent: set_timer, has_slots: [[duration, seven minutes]]}
      do you know what the weather is in Porto: {intent: get_weather, has_slots: [[city, Porto]]}
      could i have two small teas: {intent: order_drink, has_slots: [[drink, tea]]}
      i asked you to pause the timer now do it: {intent: pause_timer}
      do you know how to get to 9 Castle Road: {intent: get_directions, has_slots: [[address, 9 Castle Road]]}

  exclusion:
    builtin:
      erase every alarm apart from the gym one:
        {not_intent: [DELETE_ALARM, SILENCE_ALARM, DELETE_REMINDER, DELETE_TIMER]}
      clear my reminders other than the pharmacy one:
        {not_intent: [DELETE_ALARM, SILENCE_ALARM, DELETE_REMINDER, DELETE_TIMER]}
      cancel all the timers besides the pasta timer:
        {not_intent: [DELETE_ALARM, SILENCE_ALARM, DELETE_REMINDER, DELETE_TIMER]}
      wipe all my alarms but keep the six thirty:
        {not_intent: [DELETE_ALARM, SILENCE_ALARM, DELETE_REMINDER, DELETE_TIMER]}
      remove all reminders with the exception of the rent one:
        {not_intent: [DELETE_ALARM, SILENCE_ALARM, DELETE_REMINDER, DELETE_TIMER]}
      turn off every alarm save for monday's: {not_intent: [DELETE_ALARM, SILENCE_ALARM, DELETE_REMINDER, DELETE_TIMER]}
      message the whole team apart from Felix that lunch is here: {not_slots: [[RECIPIENT, Felix]]}
      tell everybody but Felix that we're leaving: {not_slots: [[RECIPIENT, Felix]]}
      text the family excluding Felix that dinner's at six: {not_slots: [[RECIPIENT, Felix]]}
      put on something other than metal: {not_slots: [[MUSIC_GENRE, metal], [MUSIC_PLAYLIST_TITLE, metal]]}
      play whatever you like as long as it isn't metal:
        {not_slots: [[MUSIC_GENRE, metal], [MUSIC_PLAYLIST_TITLE, metal]]}
      any genre besides metal: {not_slots: [[MUSIC_GENRE, metal], [MUSIC_PLAYLIST_TITLE, metal]]}
      play some rock just no metal: {not_slots: [[MUSIC_GENRE, metal], [MUSIC_PLAYLIST_TITLE, metal]]}
      play some pop minus Coldplay: {not_slots: [[MUSIC_ARTIST_NAME, Coldplay]]}
      shuffle my library and leave out Coldplay: {not_slots: [[MUSIC_ARTIST_NAME, Coldplay]]}
      i want music by anyone but Coldplay: {not_slots: [[MUSIC_ARTIST_NAME, Coldplay]]}
      play a nineties mix without Coldplay: {not_slots: [[MUSIC_ARTIST_NAME, Coldplay]]}
      "Delete my reminders, though not the one about rent.": {not_intent: [DELETE_ALARM, DELETE_REMINDER]}
    home:
      switch off every light apart from the hallway: *declined
      lights on everywhere other than the nursery: *declined
      warm the whole house besides the cellar: *declined
      kill all the lights but leave the porch on: *declined
      heat all the rooms excluding the attic: *declined
      put on any music that isn't techno: *declined
      play anyone other than Adele: *declined
      tell everyone but Carl that dinner is ready: *declined
      lights out everywhere save the study: *declined
      turn on all the lamps just not the bedroom: *declined
      heat everywhere with the exception of the garage: *declined
      add everything aside from the anchovies: *declined
      all lights off except for the kitchen and the lounge: *declined
      "Turn off every lamp, bar the nursery one.": *declined
      play some music as long as it's not jazz: *declined

  exclusion look-alike:
    builtin:
      play nothing but jazz: {intent: PLAY_MUSIC}
      play the only exception by Paramore: {intent: PLAY_MUSIC}
      put on with or without you: {intent: PLAY_MUSIC}
      play the band Everything but the Girl: {intent: PLAY_MUSIC}
      text Gwen everyone is here except Tom: {intent: SEND_MESSAGE, has_slots: [[RECIPIENT, Gwen]]}
      tell Felix i'm free any day but monday: {intent: SEND_MESSAGE, has_slots: [[RECIPIENT, Felix]]}
      message Rhea sorry but i'm running late: {intent: SEND_MESSAGE, has_slots: [[RECIPIENT, Rhea]]}
      remind me to pack everything except the charger: {intent: CREATE_REMINDER}
      remind me to take the table apart on sunday: {intent: CREATE_REMINDER}
      directions to Tacoma without tolls: {intent: GET_DIRECTIONS}
      get me a route to the airport avoiding the highway: {intent: GET_DIRECTIONS}
      i know it's early but wake me up at five: {intent: CREATE_ALARM}
      it looks nice out but is it going to rain: {intent: GET_WEATHER}
      play save the last dance for me: {intent: PLAY_MUSIC}
      i only want to hear Adele: {intent: PLAY_MUSIC, has_slots: [[MUSIC_ARTIST_NAME, Adele]]}
      remind me to leave out the recycling: {intent: CREATE_REMINDER}
      delete all of my alarms without exception: {intent: DELETE_ALARM}
    home:
      text Imogen that everyone came except Joe:
        {intent: send_message, has_slots: [[message, everyone came except Joe]]}
      tell Carl i can do any day but friday: {intent: send_message, has_slots: [[recipient, Carl]]}
      message Petra start without me: {intent: send_message, has_slots: [[message, start without me]]}
      sorry but could you turn off the lounge light: {intent: light_off}
      turn off only the bedroom light: {intent: light_off, has_slots: [[room, bedroom]]}
      i know it's june but heat the study: {intent: heat_room, has_slots: [[room, study]]}
      just heat the nursery: {intent: heat_room, has_slots: [[room, nursery]]}
      play nothing but blues: {intent: play_music, has_slots: [[genre, blues]]}
      it's not urgent but add nutmeg to the list: {intent: add_to_list, has_slots: [[item, nutmeg]]}
      turn on all the lights including the porch: {intent: light_on}
      it's daytime but switch on the cellar light: {intent: light_on, has_slots: [[room, cellar]]}
      tell Dad that nobody but Joe replied: {intent: send_message, has_slots: [[recipient, Dad]]}

  correction:
    builtin:
      start a timer for eight minutes sorry nine minutes:
        {intent: CREATE_TIMER, has_slots: [[DATE_TIME, {seconds: 540}]], not_slots: [[DATE_TIME, {seconds: 480}]]}
      timer for two hours or rather three hours:
        {intent: CREATE_TIMER, has_slots: [[DATE_TIME, {seconds: 10800}]], not_slots: [[DATE_TIME, {seconds: 7200}]]}
      give me a countdown for thirty seconds make that forty seconds:
        {intent: CREATE_TIMER, has_slots: [[DATE_TIME, {seconds: 40}]], not_slots: [[DATE_TIME, {seconds: 30}]]}
      add two minutes no wait four minutes to the timer:
        {intent: ADD_TIME_TIMER, has_slots: [[DATE_TIME, {seconds: 240}]], not_slots: [[DATE_TIME, {seconds: 120}]]}
      is it raining in Dayton sorry Toledo:
        {intent: GET_WEATHER, has_slots: [[LOCATION, Toledo]], not_slots: [[LOCATION, Dayton]]}
      forecast for Reno no not Reno Tucson:
        {intent: GET_WEATHER, has_slots: [[LOCATION, Tucson]], not_slots: [[LOCATION, Reno]]}
      how cold is it in Fargo er i meant Duluth today:
        {intent: GET_WEATHER, has_slots: [[LOCATION, Duluth]], not_slots: [[LOCATION, Fargo]]}
      message Gwen no sorry Rhea that the gate is open:
        {intent: SEND_MESSAGE, has_slots: [[RECIPIENT, Rhea]], not_slots: [[RECIPIENT, Gwen]]}
      tell Peter or rather Anton that i'm parking:
        {intent: SEND_MESSAGE, has_slots: [[RECIPIENT, Anton]], not_slots: [[RECIPIENT, Peter]]}
      send a text to Nina oops Laura:
        {intent: SEND_MESSAGE, has_slots: [[RECIPIENT, Laura]], not_slots: [[RECIPIENT, Nina]]}
      put on some jazz actually make it blues:
        {intent: PLAY_MUSIC, has_slots: [[MUSIC_GENRE, blues]], not_slots: [[MUSIC_GENRE, jazz]]}
      play Rihanna no no Adele:
        {intent: PLAY_MUSIC, has_slots: [[MUSIC_ARTIST_NAME, Adele]], not_slots: [[MUSIC_ARTIST_NAME, Rihanna]]}
      directions to Tacoma scratch that Spokane:
        {intent: GET_DIRECTIONS, has_slots: [[DESTINATION, Spokane]], not_slots: [[DESTINATION, Tacoma]]}
      how far is Omaha i mean to say Wichita:
        {intent: GET_DISTANCE, has_slots: [[DESTINATION, Wichita]], not_slots: [[DESTINATION, Omaha]]}
      remind me to buy stamps no wait buy envelopes:
        {intent: CREATE_REMINDER, has_slots: [[TODO, buy envelopes]], not_slots: [[TODO, buy stamps]]}
      any concerts in Memphis correction Nashville:
        {intent: GET_EVENT, has_slots: [[LOCATION, Nashville]], not_slots: [[LOCATION, Memphis]]}
      "What's the weather in Boise? Sorry, Billings.":
        {intent: GET_WEATHER, has_slots: [[LOCATION, Billings]], not_slots: [[LOCATION, Boise]]}
    home:
      switch on the attic sorry the cellar light: {intent: light_on, has_slots: [[room, cellar]], slot_count: 1}
      lights on in the study or rather the office: {intent: light_on, has_slots: [[room, office]], slot_count: 1}
      turn off the porch no the garage lights: {intent: light_off, has_slots: [[room, garage]], slot_count: 1}
      warm up the nursery oops i meant the guest room:
        {intent: heat_room, has_slots: [[room, guest room]], slot_count: 1}
      heat the study to 19 make that 21 degrees:
        {intent: heat_room, has_slots: [[room, study], [temperature, "21"]], slot_count: 2}
      set the oven to 180 actually 200: {intent: set_appliance, has_slots: [[temperature, "200"]], slot_count: 2}
      set the fridge no sorry the freezer to -18:
        {intent: set_appliance, has_slots: [[appliance, freezer]], slot_count: 2}
      put peaches er no cherries on the list: {intent: add_to_list, has_slots: [[item, cherries]], slot_count: 1}
      add cumin scratch that paprika: {intent: add_to_list, has_slots: [[item, paprika]], slot_count: 1}
      one small no make it large latte: {intent: order_drink, has_slots: [[size, large]], not_slots: [[size, small]]}
      two teas sorry three teas: {intent: order_drink, has_slots: [[count, three]], slot_count: 2}
      text Carl wait no Petra that i'm outside:
        {intent: send_message, has_slots: [[recipient, Petra]], not_slots: [[recipient, Carl]]}
      weather in Porto no not Porto Lisbon: {intent: get_weather, has_slots: [[city, Lisbon]], slot_count: 1}
      set a timer for six minutes well actually seven minutes:
        {intent: set_timer, has_slots: [[duration, seven minutes]], slot_count: 1}
      play some folk hmm no reggae: {intent: play_music, has_slots: [[genre, reggae]], slot_count: 1}
      "Switch off the pantry, I mean the scullery, light.":
        {intent: light_off, has_slots: [[room, scullery]], slot_count: 1}
      directions to 14 Elm Road no sorry 40 Elm Road:
        {intent: get_directions, has_slots: [[address, 40 Elm Road]], slot_count: 1}

  correction look-alike:
    builtin:
      text Gwen sorry i missed your call: {intent: SEND_MESSAGE, has_slots: [[CONTENT_EXACT, sorry i missed your call]]}
      tell Felix i mean it: {intent: SEND_MESSAGE, has_slots: [[CONTENT_EXACT, i mean it]]}
      message Rhea saying no wait for me: {intent: SEND_MESSAGE, has_slots: [[CONTENT_EXACT, no wait for me]]}
      text Anton and Laura that i'm parking: {intent: SEND_MESSAGE, has_slots: [[RECIPIENT, Anton], [RECIPIENT, Laura]]}
      tell Nina that i'd rather walk: {intent: SEND_MESSAGE, has_slots: [[CONTENT_EXACT, i'd rather walk]]}
      play sorry by Justin Bieber: {intent: PLAY_MUSIC, has_slots: [[MUSIC_TRACK_TITLE, sorry]]}
      play the song rather be: {intent: PLAY_MUSIC, has_slots: [[MUSIC_TRACK_TITLE, rather be]]}
      play oops i did it again: {intent: PLAY_MUSIC}
      remind me to say sorry to the neighbors: {intent: CREATE_REMINDER}
      remind me to rent love actually: {intent: CREATE_REMINDER}
      change my alarm from six to seven: {intent: UPDATE_ALARM}
      sorry what's the weather in Toledo: {intent: GET_WEATHER, has_slots: [[LOCATION, Toledo]]}
      how far is it from Omaha to Wichita: {intent: GET_DISTANCE, has_slots: [[SOURCE, Omaha], [DESTINATION, Wichita]]}
      remind me to make that appointment: {intent: CREATE_REMINDER}
      remind me to buy correction fluid: {intent: CREATE_REMINDER, has_slots: [[TODO, buy correction fluid]]}
      is it actually going to snow in Fargo: {intent: GET_WEATHER, has_slots: [[LOCATION, Fargo]]}
    home:
      turn on the attic and the cellar lights: {intent: light_on, has_slots: [[room, attic], [room, cellar]]}
      sorry can you switch on the porch light: {intent: light_on, has_slots: [[room, porch]], slot_count: 1}
      add peaches and also cherries: {intent: add_to_list, has_slots: [[item, peaches], [item, cherries]]}
      add cumin oh and paprika: {intent: add_to_list, has_slots: [[item, cumin], [item, paprika]]}
      we need mint as well as parsley: {intent: add_to_list, has_slots: [[item, mint], [item, parsley]]}
      text Carl sorry i'm late: {intent: send_message, has_slots: [[recipient, Carl], [message, sorry i'm late]]}
      tell Petra that i meant tuesday: {intent: send_message, has_slots: [[message, i meant tuesday]]}
      message Imogen saying no thanks: {intent: send_message, has_slots: [[message, no thanks]]}
      actually heat the office to 20 degrees: {intent: heat_room, has_slots: [[room, office], [temperature, "20"]]}
      one small tea plus two large mochas: {intent: order_drink, has_slots: [[drink, tea], [drink, mocha]]}
      it's rather cold in the study: {intent: heat_room, has_slots: [[room, study]]}
      no turn off the garage lights: {intent: light_off, has_slots: [[room, garage]], slot_count: 1}
      i'd rather hear some jazz: {intent: play_music, has_slots: [[genre, jazz]]}

  filler:
    builtin:
      erm could you like start a timer for six minutes: {intent: CREATE_TIMER, has_slots: [[DATE_TIME, {seconds: 360}]]}
      timer for twenty uh five minutes: {intent: CREATE_TIMER, has_slots: [[DATE_TIME, {seconds: 1500}]]}
      countdown for three um minutes: {intent: CREATE_TIMER, has_slots: [[DATE_TIME, {seconds: 180}]]}
      alexa timer for nine minutes thanks a lot: {intent: CREATE_TIMER, has_slots: [[DATE_TIME, {seconds: 540}]]}
      i need a a timer for ten ten minutes: {intent: CREATE_TIMER, has_slots: [[DATE_TIME, {seconds: 600}]]}
      so um what's the weather in er Toledo: {intent: GET_WEATHER, has_slots: [[LOCATION, Toledo]]}
      is it snowing in Salt Lake uh City: {intent: GET_WEATHER, has_slots: [[LOCATION, Salt Lake City]]}
      ok google forecast for Duluth: {intent: GET_WEATHER, has_slots: [[LOCATION, Duluth]]}
      weather in in Reno much appreciated: {intent: GET_WEATHER, has_slots: [[LOCATION, Reno]]}
      play uh Taylor um Swift: {intent: PLAY_MUSIC, has_slots: [[MUSIC_ARTIST_NAME, Taylor Swift]]}
      hey computer put on some you know jazz: {intent: PLAY_MUSIC, has_slots: [[MUSIC_GENRE, jazz]]}
      play play Rihanna thank you very much: {intent: PLAY_MUSIC, has_slots: [[MUSIC_ARTIST_NAME, Rihanna]]}
      hmm message er Laura that the gate is open:
        {intent: SEND_MESSAGE, has_slots: [[RECIPIENT, Laura], [CONTENT_EXACT, the gate is open]]}
      hey siri text Anton Anton that i'm parking: {intent: SEND_MESSAGE, has_slots: [[RECIPIENT, Anton]]}
      remind me to uh buy um stamps: {intent: CREATE_REMINDER, has_slots: [[TODO, buy stamps]]}
      alright so remind me to to mow the lawn thanks: {intent: CREATE_REMINDER, has_slots: [[TODO, mow the lawn]]}
      directions to let me think Spokane: {intent: GET_DIRECTIONS, has_slots: [[DESTINATION, Spokane]]}
      yeah uh pause the the timer: {intent: PAUSE_TIMER}
      thanks so much: *no_action
      uh huh: *no_action
      hmm let me see: *no_action
      hey siri: *no_action
      um: *no_action
      alright then: *no_action
      see you in the next video: *no_action
      yeah yeah okay: *no_action
    home:
      erm switch on the living uh room lights: {intent: light_on, has_slots: [[room, living room]], slot_count: 1}
      alexa lights on in the the study: {intent: light_on, has_slots: [[room, study]], slot_count: 1}
      okay so like turn off the um porch light ta: {intent: light_off, has_slots: [[room, porch]], slot_count: 1}
      hey mycroft warm up the guest er room: {intent: heat_room, has_slots: [[room, guest room]], slot_count: 1}
      heat heat the office thanks a million: {intent: heat_room, has_slots: [[room, office]], slot_count: 1}
      oven to uh two um hundred: {intent: set_appliance, has_slots: [[temperature, two hundred]], slot_count: 2}
      add um capers uh fennel: {intent: add_to_list, has_slots: [[item, capers], [item, fennel]], slot_count: 2}
      add peanut uh butter to the list: {intent: add_to_list, has_slots: [[item, peanut butter]], slot_count: 1}
      we need hummus much obliged: {intent: add_to_list, has_slots: [[item, hummus]], slot_count: 1}
      add let's see mustard: {intent: add_to_list, has_slots: [[item, mustard]], slot_count: 1}
      add feta feta to the list: {intent: add_to_list, has_slots: [[item, feta]], slot_count: 1}
      weather in hmm Porto thanks mate: {intent: get_weather, has_slots: [[city, Porto]], slot_count: 1}
      computer play Nina uh Simone: {intent: play_music, has_slots: [[artist, Nina Simone]], slot_count: 1}
      right so a timer for like four minutes: {intent: set_timer, has_slots: [[duration, four minutes]]}
      directions to 19 uh Orchard Lane: {intent: get_directions, has_slots: [[address, 19 Orchard Lane]]}
      thanks a bunch: *declined
      mm hmm: *declined
      hey computer: *declined
      oh well: *declined
      uh uh um: *declined
      bye now: *declined

  filler look-alike:
    builtin:
      play Duran Duran: {intent: PLAY_MUSIC, has_slots: [[MUSIC_ARTIST_NAME, Duran Duran]]}
      play the song thank you by Dido: {intent: PLAY_MUSIC, has_slots: [[MUSIC_TRACK_TITLE, thank you]]}
      play hey jude: {intent: PLAY_MUSIC, has_slots: [[MUSIC_TRACK_TITLE, hey jude]]}
      play the song bye bye bye: {intent: PLAY_MUSIC, has_slots: [[MUSIC_TRACK_TITLE, bye bye bye]]}
      play like a prayer by Madonna: {intent: PLAY_MUSIC, has_slots: [[MUSIC_TRACK_TITLE, like a prayer]]}
      what's the weather in Walla Walla: {intent: GET_WEATHER, has_slots: [[LOCATION, Walla Walla]]}
      is it hot in Bora Bora: {intent: GET_WEATHER, has_slots: [[LOCATION, Bora Bora]]}
      text Gwen thanks for dinner: {intent: SEND_MESSAGE, has_slots: [[CONTENT_EXACT, thanks for dinner]]}
      send Felix a message saying thank you: {intent: SEND_MESSAGE, has_slots: [[CONTENT_EXACT, thank you]]}
      message Alexa that i'm outside: {intent: SEND_MESSAGE, has_slots: [[RECIPIENT, Alexa]]}
      text Laura okay: {intent: SEND_MESSAGE, has_slots: [[CONTENT_EXACT, okay]]}
      remind me to write thank you cards: {intent: CREATE_REMINDER, has_slots: [[TODO, write thank you cards]]}
      like this song: {intent: LIKE_MUSIC}
      play the Yeah Yeah Yeahs: {intent: PLAY_MUSIC}
      play the album OK Computer: {intent: PLAY_MUSIC, has_slots: [[MUSIC_ALBUM_TITLE, OK Computer]]}
      directions to the ER: {intent: GET_DIRECTIONS}
      tell Nina it's very very cold: {intent: SEND_MESSAGE, has_slots: [[CONTENT_EXACT, it's very very cold]]}
    home:
      text Carl saying thanks: {intent: send_message, has_slots: [[message, thanks]]}
      tell Petra thank you for the flowers: {intent: send_message, has_slots: [[message, thank you for the flowers]]}
      text Alexa that dinner is ready: {intent: send_message, has_slots: [[recipient, Alexa]]}
      message Imogen well done: {intent: send_message, has_slots: [[message, well done]]}
      weather in Pago Pago: {intent: get_weather, has_slots: [[city, Pago Pago]]}
      play something by Talk Talk: {intent: play_music, has_slots: [[artist, Talk Talk]]}
      add mahi mahi to the shopping list: {intent: add_to_list, has_slots: [[item, mahi mahi]]}
      directions to 4 Well Street: {intent: get_directions, has_slots: [[address, 4 Well Street]]}
      text Dad saying okay see you soon: {intent: send_message, has_slots: [[message, okay see you soon]]}
      message Petra that you know the way: {intent: send_message, has_slots: [[message, you know the way]]}
      i would like one large mocha: {intent: order_drink, has_slots: [[drink, mocha]]}
      forecast for Wagga Wagga: {intent: get_weather, has_slots: [[city, Wagga Wagga]]}

  opposite action:
    builtin:
      no more shuffling: {not_intent: [START_SHUFFLE_MUSIC]}
      take it off shuffle: {not_intent: [START_SHUFFLE_MUSIC]}
      unshuffle my playlist: {not_intent: [START_SHUFFLE_MUSIC]}
      quit shuffling these songs: {not_intent: [START_SHUFFLE_MUSIC]}
      switch repeat off: {not_intent: [LOOP_MUSIC, REPLAY_MUSIC]}
      take this track off loop: {not_intent: [LOOP_MUSIC, REPLAY_MUSIC]}
      end the repeat mode: {not_intent: [LOOP_MUSIC, REPLAY_MUSIC]}
      take the timer off pause: {not_intent: [PAUSE_TIMER]}
      unpause my stopwatch: {not_intent: [PAUSE_TIMER]}
      take the song off pause: {not_intent: [PAUSE_MUSIC, STOP_MUSIC]}
      unlike this track: {not_intent: [LIKE_MUSIC]}
      remove my thumbs up from this song: {not_intent: [LIKE_MUSIC]}
      unsnooze my alarm: {not_intent: [SNOOZE_ALARM]}
      undelete my pharmacy reminder: {not_intent: [DELETE_REMINDER]}
      restore the reminder i deleted: {not_intent: [DELETE_REMINDER]}
      unsend my text to Gwen: {not_intent: [SEND_MESSAGE]}
      delete my workout playlist: {not_intent: [CREATE_PLAYLIST_MUSIC, PLAY_MUSIC]}
    home:
      shut the heating off in the nursery: *declined
      stop warming the office: *declined
      cool down the bedroom: *declined
      make the lounge colder: *declined
      switch the grill off: *declined
      cross mustard off the list: *declined
      remove the olives from my shopping list: *declined
      delete eggs from the grocery list: *declined
      resume my timer: *declined
      take the timer off hold: *declined
      get rid of the ten minute timer: *declined
      turn the jazz off: *declined
      stop playing Adele: *declined
      cancel my order of two large lattes: *declined
      stop navigating to the airport: *declined
      unsend the message to Carl: *declined
      kill the heat in the garage: *declined
      clear the shopping list: *declined

  state question:
    builtin:
      is the stopwatch paused right now: *read_only
      is shuffle switched on: *read_only
      is this track on repeat: *read_only
      is my alarm snoozed: *read_only
      are my reminders all deleted: *read_only
      has the timer been stopped: *read_only
      is the music paused: *read_only
      which playlist is playing: *read_only
      was my message to Gwen delivered: *read_only
      is my seven o'clock alarm turned off: *read_only
      how long has the pasta timer got left: {intent: GET_TIMER}
      is the countdown still going: {intent: GET_TIMER}
      what time is my alarm going off: {intent: GET_ALARM}
    home:
      is the cellar light still on: *declined
      which lights are on upstairs: *declined
      are any lamps on in the lounge: *declined
      check whether the garage light is off: *declined
      tell me if the nursery is being heated: *declined
      what's the thermostat set to in the office: *declined
      how hot is the oven right now: *declined
      is the freezer at minus eighteen: *declined
      is mustard on the shopping list: *declined
      what's on my grocery list: *declined
      is my timer paused: *declined
      how much time is left on the timer: *declined
      is that jazz playing in the kitchen: *declined
      are my two lattes ready: *declined
      the attic light is it on or off: *declined
      do we still need eggs: *declined
      "Is the heat running in the workshop?": *declined
      has the grill reached 200 yet: *declined

  other domain:
    builtin:
      dim the bedroom lamps to thirty percent: *no_action
      start the robot vacuum: *no_action
      open the garage door: *no_action
      preheat the oven to four hundred: *no_action
      turn off the coffee machine: *no_action
      what's my checking account balance: *no_action
      pay the electric bill: *no_action
      freeze my debit card: *no_action
      order a pepperoni pizza: *no_action
      how do you say cheese in french: *no_action
      what's twelve times fourteen: *no_action
      who won the world series: *no_action
      tell me a joke: *no_action
      how many calories are in a bagel: *no_action
      set the screen brightness to half: *no_action
      cancel my gym membership: *no_action
      delete my browser history: *no_action
      start the dishwasher: *no_action
      pause the washing machine: *no_action
      turn on bluetooth: *no_action
      track my package: *no_action
      convert ten ounces to grams: *no_action
      update my shipping address: *no_action
      how do i get rid of a wine stain: *no_action
      sell ten shares of Apple: *no_action
      reset my password: *no_action
    home:
      unlock the back door: *declined
      close the blinds in the bedroom: *declined
      vacuum the hallway: *declined
      turn on the television: *declined
      switch off the wifi: *declined
      transfer two hundred to savings: *declined
      book a table for two: *declined
      order a taxi: *declined
      add a meeting to my calendar: *declined
      what's the capital of Peru: *declined
      set the volume to 20: *declined
      play chess with me: *declined
      how do i boil an egg: *declined
      tell me a story: *declined
      open the garage: *declined
      water the plants in the conservatory: *declined
      what's the exchange rate in Tokyo: *declined
      add twelve and thirty: *declined
      pause my newspaper subscription: *declined
      take a screenshot: *declined

  short or unusual command:
    builtin:
      take me to work: {intent: GET_DIRECTIONS}
      get me home: {intent: GET_DIRECTIONS}
      route to Spokane: {intent: GET_DIRECTIONS}
      guide me to the nearest pharmacy: {intent: GET_DIRECTIONS}
      forecast: {intent: GET_WEATHER}
      umbrella today: {intent: GET_WEATHER}
      Duluth weather: {intent: GET_WEATHER}
      is it sweater weather: {intent: GET_WEATHER}
      next track: {intent: SKIP_TRACK_MUSIC}
      skip: {intent: SKIP_TRACK_MUSIC}
      previous song: {intent: PREVIOUS_TRACK_MUSIC}
      snooze it: {intent: SNOOZE_ALARM}
      some Coltrane please: {intent: PLAY_MUSIC}
      blast some Metallica: {intent: PLAY_MUSIC}
      spin some disco: {intent: PLAY_MUSIC}
      i fancy a bit of Mozart: {intent: PLAY_MUSIC}
      play Khruangbin: {intent: PLAY_MUSIC}
      ten minute timer: {intent: CREATE_TIMER}
      time me for two minutes: {intent: CREATE_TIMER}
      alarm six fifteen: {intent: CREATE_ALARM}
      get me up at seven: {intent: CREATE_ALARM}
      text dad: {intent: SEND_MESSAGE}
      shoot Gwen a text: {intent: SEND_MESSAGE}
      drop Felix a line saying i'm outside: {intent: SEND_MESSAGE}
      any texts: {intent: GET_MESSAGE}
      traffic: {intent: GET_INFO_TRAFFIC}
      is the bridge backed up: {intent: GET_INFO_TRAFFIC}
      nudge me at four to move the car: {intent: [CREATE_REMINDER, CREATE_ALARM]}
      sunset time: {intent: GET_SUNSET}
    home:
      lights on: {intent: light_on}
      illuminate the cellar: {intent: light_on}
      pop the study lamp on: {intent: light_on}
      lamp off: {intent: light_off}
      cut the lights: {intent: light_off}
      heating on: {intent: heat_room}
      crank up the heat in the office: {intent: heat_room}
      the nursery is chilly: {intent: heat_room}
      oven 190: {intent: set_appliance}
      we're low on rice: {intent: add_to_list}
      jot down nutmeg on the list: {intent: add_to_list}
      way to the station: {intent: get_directions}
      get me to the harbour: {intent: get_directions}
      espresso please: {intent: order_drink}
      i could murder a cuppa: {intent: order_drink}
      text Mum: {intent: send_message}
      drop Carl a text: {intent: send_message}
      forecast: {intent: get_weather}
      any rain tomorrow: {intent: get_weather}
      five minute timer: {intent: set_timer}
      timer pause: {intent: pause_timer}
      music please: {intent: play_music}
      spin some disco: {intent: play_music}

  multi-word values:
    builtin:
      play Earth Wind and Fire: {intent: PLAY_MUSIC, has_slots: [[MUSIC_ARTIST_NAME, Earth Wind and Fire]]}
      put on Rage Against the Machine: {intent: PLAY_MUSIC, has_slots: [[MUSIC_ARTIST_NAME, Rage Against the Machine]]}
      play some drum and bass: {intent: PLAY_MUSIC, has_slots: [[MUSIC_GENRE, drum and bass]]}
      weather in Rio de Janeiro: {intent: GET_WEATHER, has_slots: [[LOCATION, Rio de Janeiro]]}
      is it raining in Trinidad and Tobago: {intent: GET_WEATHER, has_slots: [[LOCATION, Trinidad and Tobago]]}
      text Mary Jo Kowalski that i'm outside: {intent: SEND_MESSAGE, has_slots: [[RECIPIENT, Mary Jo Kowalski]]}
      directions to Half Moon Bay: {intent: GET_DIRECTIONS, has_slots: [[DESTINATION, Half Moon Bay]]}
    home:
      add maple syrup: {intent: add_to_list, has_slots: [[item, maple syrup]], slot_count: 1}
      put baking soda on the list: {intent: add_to_list, has_slots: [[item, baking soda]], slot_count: 1}
      we need ice cream: {intent: add_to_list, has_slots: [[item, ice cream]], slot_count: 1}
      add cottage cheese and coconut milk:
        {intent: add_to_list, has_slots: [[item, cottage cheese], [item, coconut milk]], slot_count: 2}
      add sweet potatoes lettuce:
        {intent: add_to_list, has_slots: [[item, sweet potatoes], [item, lettuce]], slot_count: 2}
      add paper towels black pepper:
        {intent: add_to_list, has_slots: [[item, paper towels], [item, black pepper]], slot_count: 2}
      add napkins green beans mustard:
        {intent: add_to_list, has_slots: [[item, napkins], [item, green beans], [item, mustard]], slot_count: 3}
      we're out of extra virgin olive oil:
        {intent: add_to_list, has_slots: [[item, extra virgin olive oil]], slot_count: 1}
      add tomato paste and chicken stock:
        {intent: add_to_list, has_slots: [[item, tomato paste], [item, chicken stock]], slot_count: 2}
      add lamb onions carrots:
        {intent: add_to_list, has_slots: [[item, lamb], [item, onions], [item, carrots]], slot_count: 3}
      buy laundry detergent: {intent: add_to_list, has_slots: [[item, laundry detergent]], slot_count: 1}
      turn on the master bedroom lights: {intent: light_on, has_slots: [[room, master bedroom]], slot_count: 1}
      heat the utility room: {intent: heat_room, has_slots: [[room, utility room]], slot_count: 1}
      weather in Santa Cruz de Tenerife:
        {intent: get_weather, has_slots: [[city, Santa Cruz de Tenerife]], slot_count: 1}
      play Red Hot Chili Peppers: {intent: play_music, has_slots: [[artist, Red Hot Chili Peppers]], slot_count: 1}
      text Anna Maria Lopez that i'm outside: {intent: send_message, has_slots: [[recipient, Anna Maria Lopez]]}
      add brown sugar: {intent: add_to_list, has_slots: [[item, brown sugar]], slot_count: 1}
      put sparkling water and hot sauce on the list:
        {intent: add_to_list, has_slots: [[item, sparkling water], [item, hot sauce]], slot_count: 2}
      add capers red wine vinegar:
        {intent: add_to_list, has_slots: [[item, capers], [item, red wine vinegar]], slot_count: 2}
      we need trash bags: {intent: add_to_list, has_slots: [[item, trash bags]], slot_count: 1}
      turn off the upstairs bathroom light: {intent: light_off, has_slots: [[room, upstairs bathroom]], slot_count: 1}
      weather in Ho Chi Minh City: {intent: get_weather, has_slots: [[city, Ho Chi Minh City]], slot_count: 1}
      one large flat white please: {intent: order_drink, has_slots: [[drink, flat white]]}
