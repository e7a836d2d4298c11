# English patterns, written for this project.
generated: >-
  {word}, {word} {word}, {noun}, {adjective} {noun}, {noun} {noun}, {word} {noun}, {noun} {digit}, {person}'s {noun},
  {noun} {template_word}, {adjective} {word} {noun}
noun: >-
  anchor, apple, badger, beacon, bird, book, bridge, butterfly, castle, cloud, comet, compass, dragon, dream, eagle,
  echo, ember, falcon, fire, forest, fox, galaxy, ghost, guitar, harbor, heart, island, jungle, king, lantern, lemon,
  maple, meadow, mirror, monkey, moon, mountain, night, ocean, orbit, otter, panda, pearl, piano, pilot, rain, river,
  road, robot, rocket, rose, shadow, silver, sky, snow, star, stone, storm, summer, sun, thunder, tiger, tower, tulip,
  tree, valley, wave, willow, wind, winter, wolf, world, work, hobby, reading, music, play, craft, service
adjective: >-
  big, small, little, old, new, tall, blue, red, green, golden, black, white, purple, dark, bright, wild, quiet, happy,
  lonely, electric, broken, sweet, lost, hidden, crazy, smart, round, long, fancy, cozy, spare, second, first
person: >-
  Alice, Ben, Carlos, Dana, Elena, Farid, Grace, Hugo, Ingrid, Jamal, Kate, Liam, Maya, Noah, Olivia, Priya, Quinn,
  Rosa, Sam, Tom, Uma, Victor, Wei, Yusuf, Zoe, Mom, Dad, Grandma, Uncle Pete, Mary Ann, David Chen, Sarah Miller
position: >-
  left, right, front, back, rear, side, main, upper, lower, north, south, east, west, middle, inner, outer, top, corner,
  outdoor, indoor, big, small
room: >-
  kitchen, kitchen, bedroom, bedroom, living room, living room, bathroom, dining room, hallway, hall, office, study,
  den, lounge, nursery, garage, attic, cellar, basement, pantry, laundry, laundry room, utility room, mudroom, foyer,
  porch, patio, deck, balcony, terrace, garden, yard, backyard, driveway, shed, workshop, gym, library, studio,
  conservatory, sunroom, playroom, family room, game room, media room, closet, staircase, landing, corridor, loft, pool,
  master bedroom, spare room, kids room, sitting room, toilet, lobby, entryway, home theater, greenhouse, outdoors
area: >-
  {room}, {room}, {room}, {room}, {room}, {room}, {position} {room}, {person}'s room, {person}'s {room}, {noun} room,
  {room} {digit}, guest {room}
storey: >-
  ground, first, second, third, fourth, top, main, upper, lower, bottom, middle, 1st, 2nd, 3rd, garden
floor: >-
  {storey} floor, {storey} floor, {storey} floor, {storey} level, {storey}, upstairs, upstairs, downstairs, downstairs,
  basement, attic, cellar, mezzanine, penthouse, level {digit}, floor {digit}
qualifier: >-
  {room}, {room}, {room}, {position}, {position}, {adjective}, {noun}, {person}'s, {room} {position}, {word}
device: >-
  {light}, {light}, {switch}, {fan}, {cover}, {media_player}, {climate}, {lock}, {sensor}, {vacuum}
light_noun: >-
  light, light, lights, lamp, lamp, bulb, spotlight, spots, strip, light strip, LEDs, chandelier, sconce, pendant,
  lantern, downlights, floodlight, night light
light_qualifier: >-
  desk, floor, table, ceiling, wall, bedside, reading, cabinet, counter, island, mirror, accent, fairy, string, sofa,
  shelf, stair, TV, {qualifier}, {qualifier}, {qualifier}, {qualifier}, {qualifier}, {qualifier}, {qualifier}
light: >-
  {light_qualifier} {light_noun}, {light_qualifier} {light_noun}, {light_qualifier} {light_noun},
  {light_qualifier} {light_noun}, {room} {light_qualifier}, {light_qualifier} {light_noun} {digit}, chandelier, lamp,
  {noun} {position}, {light_qualifier}
appliance: >-
  coffee maker, coffee machine, kettle, toaster, heater, space heater, humidifier, air purifier, printer, charger, pump,
  sprinkler, fountain, aquarium, dishwasher, washer, dryer, oven, router, computer, iron, electric blanket,
  christmas tree, plug, socket, outlet, switch, switch, smart plug, power strip
switch: >-
  {appliance}, {qualifier} {appliance}, {qualifier} switch, {qualifier} plug
input_boolean: >-
  {noun} mode, guest mode, vacation mode, sleep mode, {adjective} mode, {noun} toggle, {room} automation
fan: >-
  {qualifier} fan, {qualifier} fan, {light_qualifier} fan, extractor, exhaust fan, tower fan, {room} ventilation,
  air purifier, range hood
cover_noun: >-
  blind, blinds, curtain, curtains, shade, shades, shutter, shutters, awning, door, gate, window, skylight, drapes,
  garage door, roller blind
cover: >-
  {qualifier} {cover_noun}, {qualifier} {cover_noun}, {qualifier} {cover_noun}, {cover_noun} {position},
  {cover_noun} {digit}, skylight, garage door
valve: >-
  {qualifier} valve, water valve, gas valve, irrigation, water main, {room} tap, sprinkler valve {digit}, shutoff
lock: >-
  {position} door, {position} door, {qualifier} door, {qualifier} lock, {position} gate, {room} door lock, deadbolt,
  safe, {room} window
player_noun: >-
  TV, TV, television, speaker, speaker, speakers, stereo, radio, soundbar, receiver, projector, player, amplifier,
  media player, display, hifi
media_player: >-
  {player_noun}, {qualifier} {player_noun}, {qualifier} {player_noun}
climate_noun: >-
  thermostat, thermostat, heating, heater, radiator, AC, air conditioner, heat pump, boiler, floor heating, aircon
climate: >-
  {climate_noun}, {qualifier} {climate_noun}
measure: >-
  temperature, temperature, humidity, battery, battery level, power, energy usage, air quality, pressure, CO2, moisture,
  wind speed, water level, status
sensor: >-
  {qualifier} {measure}, {qualifier} {measure}, {appliance} {measure}, outdoor {measure}, {qualifier} sensor, {measure}
binary_sensor: >-
  {qualifier} door, {qualifier} window, {room} motion, {room} occupancy, {qualifier} sensor, {room} presence, mailbox,
  {room} motion sensor, smoke alarm, {cover}, {room}
vacuum: >-
  vacuum, robot vacuum, robot, {qualifier} vacuum, {person}, {noun}, {word}, hoover, mop, {noun} bot
lawn_mower: >-
  {qualifier} mower, robot mower, {person}, {noun}, {word}, {noun} bot
activity: >-
  movie, dinner, party, reading, bedtime, morning, evening, relax, focus, romantic, cooking, wake up, good night, away,
  welcome home, {noun}, {adjective}
scene: >-
  {activity}, {activity}, {activity} time, {activity} mode, {activity} night, {activity} lights, {room} {activity}
script: >-
  {activity}, {activity} routine, {activity} mode, {activity} sequence, feed the {noun}, {noun} {noun}
button: >-
  doorbell, {qualifier} button, {appliance} restart, {noun} bell, ring {noun}, {appliance} reset, pet feeder
input_button: >-
  {button}
todo: >-
  chores, groceries, errands, tasks, to do, todo, packing, homework, wish list, {noun}, {noun} list, {person}'s tasks,
  hardware store, supermarket, {room} jobs, {word} market, {person}'s
weather: >-
  {city}, {city}, {city}, home, forecast home, {place}, {noun} station
city: >-
  Lisbon, Nairobi, San Diego, Oslo, Buenos Aires, Tokyo, Chicago, Cape Town, Paris, Toronto, New Delhi, Sydney, Denver,
  Hong Kong, Dublin, {word}
place: >-
  home, home, work, work, school, office, gym, away, church, university, store, park, airport, {person}'s house, {city},
  {noun} club
food: >-
  milk, eggs, bread, butter, cheese, rice, pasta, bananas, oranges, tomatoes, onions, potatoes, chicken, salmon, coffee,
  tea, sugar, flour, yogurt, cereal, olive oil, orange juice, peanut butter, ice cream, soup, cookies, cake, beans,
  carrots, steak, noodles, bacon, lasagna, beer, wine, salt and pepper, pizza dough
goods: >-
  batteries, toilet paper, dish soap, paper towels, light bulbs, shampoo, trash bags, dog food, stamps, toothpaste,
  nails, printer ink, sunscreen
item: >-
  {food}, {food}, {food}, {food}, {goods}, {goods}, {adjective} {food}, some {food}, {digit} cans of {food},
  a bag of {food}, {food} and {food}
chore: >-
  clean, fix, paint, tidy, wash, check, empty, vacuum, organize, replace, repair, water, sweep
task: >-
  {chore} the {room}, {chore} the {appliance}, {chore} {room}, {chore} the {cover_noun}, call {person}, email {person},
  buy {item}, pay the rent, walk the dog, take out the trash, book a dentist appointment, pick up {person}, do laundry,
  mow the lawn, renew my passport, homework, dishes
message: >-
  {food} is ready, lunch is on the table, it's time to {task}, it is time for {activity}, {person} is here,
  we are leaving in {digit} minutes, please {task}, come to the {room}, I'm on my way home, the {appliance} is done,
  everyone come downstairs, good morning everybody, don't forget to {task}, the {noun} has arrived, time for bed
genre: >-
  jazz, rock, classical, blues, hip hop, country, pop, lo-fi, reggae, metal, folk, techno, 80s, piano, christmas
title: >-
  {adjective} {noun}, the {adjective} {noun}, the {noun}s, {noun} of the {noun}, {noun} in the {noun}, {noun}, {genre},
  {genre} music, some {genre}, {person}, {person} {word}, {person} and the {noun}s, {adjective} {noun} by {person} {word},
  {noun} on {noun}, {noun} and {noun}, my {activity} mix, {noun} radio, the news, I want your {noun}, {word} {word},
  something by {person} {word}, {noun} {noun} {digit}
label: >-
  {food}, {food}, {food}, {noun}, {activity}, laundry, workout, nap, oven, homework, meeting, break, parking, {task},
  {adjective} {food}
number: >-
  {digit}, {digit}{digit}, {digit}0, {digit}00, {digit}.5, two, three, five, eight, twelve, twenty, forty five, a hundred
ordinal: >-
  first, second, third, fifth, tenth, 1st, 2nd, 3rd, 4th, 12th, twenty first
quantity: >-
  {number} percent, {digit}0%, {number} degrees, {number} miles, {number} grams, {number} liters, {number} dollars
duration: >-
  {number} minutes, {number} minutes, {number} seconds, {number} hours, {digit} days, an hour, half an hour, a minute,
  {digit} hours and {digit}0 minutes, an hour and a half, two weeks
time: >-
  {digit} am, {digit}pm, {digit}:30, {digit}:15 pm, noon, midnight, seven thirty, six o'clock, half past eight
day: >-
  today, tomorrow, tonight, Monday, Wednesday, on Friday, next Tuesday, this weekend, next week, June 3rd, March {digit}
datetime: >-
  {day}, {day}, {time}, {day} at {time}, {time} {day}, tomorrow morning, in {duration}
