"""Training values for the built-in slot types of Alexa and Dialogflow, whose own value lists are not published.

The samples only teach the network where such a slot occurs: the slot accepts any text.
"""

from collections.abc import Iterable
from typing import NamedTuple

from deixis.core.template import WildcardList
from deixis.formats.template_support import is_english


class _Category(NamedTuple):
    type_names: str  # separated by spaces
    samples: str = ""  # separated by commas; if empty, the sampler invents values of `value_type`
    value_type: str | None = None  # an `Entity.type`
    is_english: bool = True  # False if `samples` suit any language


_CATEGORIES = (
    _Category("AMAZON.NUMBER sys.number sys.number-integer sys.cardinal", value_type="number", is_english=False),
    _Category("AMAZON.SearchQuery AMAZON.LITERAL sys.any", is_english=False),
    _Category(
        "AMAZON.FOUR_DIGIT_NUMBER sys.number-sequence sys.zip-code",
        "1984, 2031, 4417, 0562, 7309, 9120, 3856, 6074, 5298, 8643",
        is_english=False,
    ),
    _Category(
        "AMAZON.Ordinal sys.ordinal",
        "first, second, third, fourth, fifth, seventh, tenth, twelfth, twenty first, 1st, 2nd, 3rd, 8th, 30th",
        "ordinal",
    ),
    _Category(
        "AMAZON.DURATION sys.duration",
        "ten minutes, 5 minutes, an hour, half an hour, two hours, 45 seconds, three days, 2 weeks, ninety minutes, "
        "one hour and fifteen minutes, thirty seconds, 12 hours",
        "duration",
    ),
    _Category(
        "AMAZON.DATE sys.date",
        "today, tomorrow, yesterday, Monday, next Tuesday, this Wednesday, Friday, Saturday, March 3rd, June twelfth, "
        "the 21st of October, the day after tomorrow, December 24, next week",
        "datetime",
    ),
    _Category(
        "AMAZON.TIME sys.time",
        "7 am, six thirty pm, noon, midnight, 18:45, 9:15 am, half past eight, quarter to five, ten o'clock, 4 pm, "
        "eleven at night, seven in the morning",
        "datetime",
    ),
    _Category(
        "sys.date-time",
        "tomorrow at 7 am, tonight, Friday evening, next Monday at noon, March 3rd at 4 pm, 9:15 am, today, "
        "this afternoon, Sunday, tomorrow morning, June twelfth, 6 pm",
        "datetime",
    ),
    _Category(
        "sys.date-period",
        "this week, next week, this weekend, next weekend, next month, last week, this month, next year, April",
        "datetime",
    ),
    _Category(
        "sys.time-period",
        "this morning, this afternoon, this evening, tonight, from 2 pm to 4 pm, between 9 am and noon",
        "datetime",
    ),
    _Category("sys.percentage", "10%, 25 percent, fifty percent, 80%, five percent, 100 percent, 65%", "quantity"),
    _Category("sys.temperature", "21 degrees, seventy degrees, 18 degrees celsius, 65 degrees fahrenheit", "quantity"),
    _Category("sys.unit-length", "5 km, two miles, 30 centimeters, six feet, 100 meters, 12 inches", "quantity"),
    _Category("sys.unit-weight", "2 kg, five pounds, 300 grams, eight ounces, ten kilos", "quantity"),
    _Category("sys.unit-volume", "two liters, 500 ml, one gallon, 3 cups, 20 liters", "quantity"),
    _Category("sys.unit-currency", "5 dollars, twenty euros, $40, 300 yen, fifteen pounds, 120 dollars"),
    _Category("sys.currency-name", "dollars, euros, yen, pounds, rupees, Swiss francs, pesos"),
    _Category("sys.age", "five years old, 18 years old, 42 years, six months old, thirty years old"),
    _Category("AMAZON.DayOfWeek", "Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday"),
    _Category(
        "AMAZON.Month",
        "January, February, March, April, May, June, July, August, September, October, November, December",
    ),
    _Category(
        "AMAZON.City AMAZON.US_CITY AMAZON.GB_CITY AMAZON.DE_CITY AMAZON.AT_CITY AMAZON.EUROPE_CITY "
        "sys.geo-city sys.geo-city-us sys.geo-city-gb sys.geo-capital sys.location",
        "Berlin, Chicago, Porto, San Francisco, Nairobi, Osaka, New York, Leeds, Buenos Aires, Oslo, Mumbai, Lyon, "
        "Salt Lake City, Toronto, Graz, Hanoi, Denver, Sevilla, Perth, Rio de Janeiro",
        is_english=False,
    ),
    _Category(
        "AMAZON.Country sys.geo-country",
        "France, Japan, Brazil, Kenya, Canada, New Zealand, India, South Korea, Norway, Mexico, the United States",
    ),
    _Category(
        "AMAZON.Region AMAZON.US_STATE AMAZON.GB_REGION AMAZON.DE_REGION AMAZON.AT_REGION AMAZON.AdministrativeArea "
        "sys.geo-state sys.geo-state-us sys.geo-state-gb",
        "Texas, Oregon, New Mexico, Ontario, Kent, North Carolina, Queensland, Hessen, Ohio, Tirol, Yorkshire",
        is_english=False,
    ),
    _Category(
        "AMAZON.PostalAddress AMAZON.StreetAddress AMAZON.StreetName sys.address sys.street-address",
        "12 Mill Lane, 480 Oak Street, Station Road, 7 Harbor View Drive, Fifth Avenue, 1650 West Park Boulevard",
    ),
    _Category(
        "AMAZON.Airport sys.airport",
        "Heathrow, JFK, Schiphol, Narita, LAX, O'Hare, Charles de Gaulle, Changi, Gatwick",
        is_english=False,
    ),
    _Category(
        "AMAZON.FirstName AMAZON.US_FIRST_NAME AMAZON.GB_FIRST_NAME AMAZON.DE_FIRST_NAME sys.given-name",
        "Anna, James, Priya, Mateo, Chloe, Omar, Yuki, Lars, Grace, Tom, Fatima, Nina, Kwame, Elena, Hugo, Mei",
        is_english=False,
    ),
    _Category(
        "sys.last-name",
        "Miller, Okafor, Tanaka, Silva, Novak, O'Brien, Patel, van Dijk, Schneider, Kim",
        is_english=False,
    ),
    _Category(
        "AMAZON.Person AMAZON.Actor AMAZON.Artist AMAZON.Athlete AMAZON.Author AMAZON.Director AMAZON.Musician "
        "AMAZON.Professional sys.person sys.music-artist",
        "Anna Novak, James Okafor, Priya Patel, Mateo Silva, Chloe, Omar Haddad, Yuki Tanaka, Lars, Grace Miller, Tom",
        is_english=False,
    ),
    _Category(
        "AMAZON.PhoneNumber sys.phone-number",
        "555 0142, 202 555 0178, 07700 900461, 4155550123, 020 7946 0835, 312-555-0109",
        is_english=False,
    ),
    _Category(
        "sys.email",
        "anna@example.com, j.okafor@example.org, tom84@example.net, support@mail.example.com",
        is_english=False,
    ),
    _Category("sys.url", "example.com, www.example.org, https://example.net/help, shop.example.com", is_english=False),
    _Category("sys.flight-number", "BA 117, LH4234, UA 90, AF 1681, DL 402, QF9", is_english=False),
    _Category(
        "AMAZON.Color sys.color",
        "red, blue, green, yellow, white, black, orange, purple, pink, gray, light blue, dark green, turquoise",
    ),
    _Category(
        "AMAZON.Language sys.language", "English, Spanish, German, Japanese, French, Hindi, Swahili, Mandarin Chinese"
    ),
    _Category("AMAZON.Animal", "dog, cat, horse, rabbit, parrot, guinea pig, elephant, goldfish, polar bear, snake"),
    _Category(
        "AMAZON.Food AMAZON.Dessert",
        "pizza, apples, rice, chicken soup, bread, chocolate cake, cheese, salmon, ice cream, green beans",
    ),
    _Category("AMAZON.Drink", "coffee, green tea, water, orange juice, beer, lemonade, red wine, milk"),
    _Category("AMAZON.Room", "kitchen, bedroom, living room, hallway, garage, office, dining room, basement"),
    _Category("AMAZON.Genre sys.music-genre", "jazz, rock, hip hop, classical, comedy, folk, science fiction, soul"),
    _Category("AMAZON.Sport", "soccer, tennis, basketball, ice hockey, cricket, swimming, golf, table tennis"),
)
_CATEGORIES_BY_TYPE = {name: category for category in _CATEGORIES for name in category.type_names.split()}


def build_built_in_list(type_name: str, language: str | None, labelled_texts: Iterable[str] = ()) -> WildcardList:
    """Return the list for a type such as "AMAZON.City" or "sys.date", with the texts that the data has for it."""
    category = _CATEGORIES_BY_TYPE.get(type_name, _Category(type_name))
    samples = list(labelled_texts)
    if category.samples and (has_own_samples(type_name, language) or not samples):
        samples += category.samples.split(", ")
    return WildcardList(tuple(dict.fromkeys(samples)), category.value_type)


def has_own_samples(type_name: str, language: str | None) -> bool:
    """Return whether `type_name` has training values that suit `language`."""
    category = _CATEGORIES_BY_TYPE.get(type_name)
    return category is not None and (is_english(language) or not category.is_english)
