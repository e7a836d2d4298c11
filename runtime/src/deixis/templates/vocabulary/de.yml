# German patterns, written for this project.
generated: >-
  {word}, {word} {word}, {noun}, {adjective} {noun}, {noun} {noun}, {word} {noun}, {noun} {digit}, {person}s {noun},
  {noun} {template_word}, {noun}{template_word}
noun: >-
  Anker, Apfel, Berg, Blume, Brücke, Drache, Feuer, Fluss, Fuchs, Herz, Himmel, Insel, Katze, König, Meer, Mond, Nacht,
  Regen, Roboter, Schatten, Sommer, Sonne, Stern, Sturm, Traum, Turm, Vogel, Wald, Welt, Wind, Winter, Wolke, Hobby, Spiel
adjective: >-
  große, kleine, alte, neue, blaue, rote, grüne, goldene, wilde, stille, linke, rechte, vordere, hintere, obere, zweite
person: >-
  Anna, Bernd, Clara, Dieter, Emma, Felix, Greta, Hannes, Ida, Jonas, Katrin, Lukas, Mia, Nils, Paula, Stefan, Mama,
  Papa, Oma, Ayşe, Jan Becker
position: >-
  links, rechts, vorne, hinten, oben, unten, Mitte, Nord, Süd, Ost, West, außen, innen
room: >-
  Küche, Küche, Wohnzimmer, Wohnzimmer, Schlafzimmer, Schlafzimmer, Bad, Badezimmer, Esszimmer, Flur, Diele, Büro,
  Arbeitszimmer, Kinderzimmer, Gästezimmer, Garage, Dachboden, Keller, Speisekammer, Waschküche, Terrasse, Balkon,
  Garten, Hof, Einfahrt, Werkstatt, Wintergarten, Treppenhaus, Ankleide, Gäste-WC, Hobbyraum, Eingang, Stube
area: >-
  {room}, {room}, {room}, {room}, {room}, {room}, {room} {position}, {person}s Zimmer, {noun}zimmer, {room} {digit}
floor: >-
  Erdgeschoss, Obergeschoss, Untergeschoss, Dachgeschoss, Keller, Souterrain, EG, OG, {digit}. Stock, {digit}. Etage,
  erster Stock, ersten Stock, zweite Etage, Etage {digit}, oben, unten, Parterre
prefix: >-
  Decken, Wand, Steh, Tisch, Schreibtisch, Nachttisch, Lese, Küchen, Garten, Außen, Wohnzimmer, Schlafzimmer, Bad, Flur,
  Büro, Keller, Garagen, Terrassen, Balkon, Haupt, {noun}
device: >-
  {light}, {light}, {switch}, {fan}, {cover}, {media_player}, {climate}, {lock}, {sensor}
light_noun: >-
  Lampe, Licht, Leuchte, Strahler, Spots, Lichterkette, LED-Streifen, Beleuchtung, Kronleuchter
light: >-
  {prefix}lampe, {prefix}lampe, {prefix}licht, {prefix}leuchte, {room} {light_noun}, {light_noun} {position},
  {adjective} {light_noun}, {light_noun} {room}, {prefix}lampe {digit}, {noun}
appliance: >-
  Kaffeemaschine, Wasserkocher, Drucker, Pumpe, Heizlüfter, Luftreiniger, Waschmaschine, Trockner, Backofen, Steckdose,
  Ladegerät, Aquarium, Weihnachtsbaum, Schalter, Computer
switch: >-
  {appliance}, {appliance} {room}, {prefix}schalter, {prefix}steckdose, {room} Schalter
input_boolean: >-
  {noun}modus, Gästemodus, Urlaubsmodus, {room} Automatik
fan: >-
  {prefix}ventilator, {prefix}lüfter, {room} Ventilator, Dunstabzug, Lüftung {room}, Ventilator {position}
cover_noun: >-
  Rollladen, Rollo, Jalousie, Vorhang, Markise, Fenster, Tor, Raffstore, Gardine
cover: >-
  {cover_noun} {position}, {cover_noun} {room}, {room} {cover_noun}, {prefix}rollo, {prefix}fenster, {prefix}tor,
  {adjective} {cover_noun}, {prefix}vorhang
valve: >-
  {prefix}ventil, Wasserventil, Gasventil, Bewässerung, Ventil {position}, Wasserhahn
lock: >-
  {prefix}tür, {prefix}tür, Haustür, Wohnungstür, Hintertür, {prefix}schloss, {prefix}tor, Tür {position}
media_player: >-
  Fernseher, TV, Radio, Lautsprecher, Stereoanlage, Soundbar, Beamer, {prefix}radio, {prefix}lautsprecher, {room} TV,
  Lautsprecher {room}
climate: >-
  Thermostat, Heizung, Klimaanlage, Wärmepumpe, {prefix}thermostat, {prefix}heizung, Heizkörper {room}, {room} Thermostat
sensor: >-
  {prefix}temperatur, Luftfeuchtigkeit {room}, Stromverbrauch, Akku {appliance}, {prefix}sensor, Luftdruck, {appliance}
binary_sensor: >-
  {prefix}fenster, {prefix}tür, Bewegungsmelder {room}, Präsenz {room}, {prefix}sensor, Briefkasten, {room} Fenster
vacuum: >-
  Staubsauger, Saugroboter, Wischroboter, {person}, {noun}, {word}, Sauger {position}
lawn_mower: >-
  Mähroboter, {prefix}mäher, {person}, {noun}, {word}
activity: >-
  Kino, Abendessen, Party, Lesen, Gute Nacht, Guten Morgen, Entspannen, Kochen, Aufstehen, Feierabend, {noun}
scene: >-
  {activity}, {activity}, {activity}modus, {noun}stimmung, {room} {activity}
script: >-
  {activity}, {activity} Routine, {noun}modus, {task}
button: >-
  Klingel, {prefix}knopf, {prefix}taster, {appliance} Neustart, Türöffner
input_button: >-
  {button}
todo: >-
  Aufgaben, Haushalt, Besorgungen, Baumarkt, Drogerie, Packliste, Wunschliste, {noun}, {noun}liste, {person}s Aufgaben
weather: >-
  Hamburg, Wien, Zürich, Köln, Frankfurt am Main, Bad Tölz, Lissabon, Zuhause, San Diego, {word}
place: >-
  Zuhause, Hause, Arbeit, Schule, Büro, Uni, Fitnessstudio, Kindergarten, Supermarkt, {weather}
food: >-
  Milch, Eier, Brot, Butter, Käse, Reis, Nudeln, Bananen, Tomaten, Zwiebeln, Kartoffeln, Kaffee, Tee, Zucker, Mehl,
  Joghurt, Olivenöl, Kuchen, Suppe, Braten, Bier, Brötchen
item: >-
  {food}, {food}, {food}, Batterien, Klopapier, Spülmittel, Zahnpasta, {adjective} {food}, {digit} Packungen {food},
  {food} und {food}
task: >-
  {room} putzen, {room} aufräumen, {appliance} reparieren, {person} anrufen, {food} kaufen, Müll rausbringen,
  Wäsche waschen, Miete überweisen, Blumen gießen, Hausaufgaben
message: >-
  {food} ist fertig, das Frühstück steht auf dem Tisch, {person} ist da, wir fahren in {digit} Minuten los,
  kommt alle nach unten, es ist Zeit fürs Bett, ich bin gleich zu Hause, bitte {task}, die {appliance} fertig ist
title: >-
  {adjective} {noun}, die {adjective} {noun}, {noun}, {person} {word}, {noun} und {noun}, {noun} im {noun}, Jazz,
  Schlager, klassische Musik, {noun} von {person} {word}, Radio {noun}, {word} {word}, The {word}s
label: >-
  {food}, {food}, {noun}, {activity}, Wäsche, Training, Pause, Ofen, {task}
