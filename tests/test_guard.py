import pytest
from hypothesis import given
from hypothesis import strategies as st

from regvar.models.grammar import SLIPS
from regvar.models.guard import refusals
from regvar.models.passages import Passage
from regvar.models.protect import protect
from regvar.text import change, marked, sentences


@pytest.fixture
def refusal():
    return lambda source, output: refusals([(source, output)])[0]


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("Good.", "Great."),
        ("The desserts were a bit strange.", "The desserts were very strange."),
        ("I like this phone.", "I love this phone."),
        ("The staff were friendly and the room was clean.", "Clean room and friendly staff."),
        ("I don't think $4.50 is fair.", "I do not think that $4.50 is fair."),
        ("We will not come back to this place.", "We will not return to this establishment."),
        ("The phone has a lot of problems.", "The cell phone has plenty of issues."),
        ("The room was very dirty.", "The room was filthy."),
        ("Loved the soup!", "I loved the soup!"),
        ("how do i close the account", "How do I close this account?"),
    ],
)
def test_a_true_paraphrase_passes(refusal, source, output):
    assert refusal(source, output) is None


@pytest.mark.parametrize(
    ("source", "output", "reason"),
    [
        ("Great fries.", "great fries!", "copy"),
        ("The soup was bad.", "The soup was shit.", "profanity"),
        ("The soup was hot and tasty.", "The soup was tasty.", "claim dropped"),
        ("Great service.", "Great, fast service.", "claim added"),
        ("We waited 20 minutes.", "We waited 30 minutes.", "number"),
        ("There were 7 at our table.", "There were our 7 tables.", "number"),
        ("It costs $5.", "It does cost 5.", "number"),
        ("I would not stay here.", "I would stay here.", "negation"),
        ("The pool was open, the bar was not busy.", "The pool was not open, the bar was busy.", "negation"),
        ("A waste of my money.", "A waste of your money.", "person"),
        ("I'm infatuated with this phone.", "This phone is infatuated.", "person"),
        ("I thanked the waiter.", "The waiter thanked me.", "roles"),
        ("The food was good but the staff were slow.", "The food was slow but the staff were good.", "roles"),
        ("We loved Anna at reception.", "We loved Maria at reception.", "name"),
        ("The room was clean.", "The room is clean.", "tense"),
        ("The room is clean.", "Is the room clean?", "question"),
        ("The room was clean.", "The room was also clean.", "filler"),
        ("The fries were great.", "The fries were really really great.", "stutter"),
        ("The fries were great.", "The fries were truly incredibly great.", "stutter"),
        ("There's no shade.", "There' really no shade.", "punctuation"),
        ("The price is not fair.", "The price is not very fair.", "negation"),
        ("The room was dirty.", "The rooms were dirty.", "grammar"),
        ("Great fries.", "The fries is great.", "grammar"),
        ("Great fries.", "Very great fries.", "grammar"),
        ("Which key do I press?", "Do I press the key?", "question"),
        ("where is the parcel", "Where is this parcel.", "question"),
        ("You deliver on Sundays.", "You will deliver on Sundays.", "tense"),
        ("I have to get a cable.", "I have a cable.", "tense"),
        ("Send me the invoice.", "Send me my invoice.", "person"),
        ("It came from the shop.", "It came to the shop.", "roles"),
        ("The room was dirty.", "The room was a little dirty.", "filler"),
        ("Cancel a booking.", "Cancel an booking.", "grammar"),
        ("The link does not work.", "The link do not work.", "grammar"),
        ("It's always worked.", "It is always worked.", "grammar"),
        ("The parcel never arrived.", "The parcel was never arrived.", "grammar"),
        ("What a disappointment.", "What an atrocious.", "grammar"),
        ("Why was I billed twice?", "Why was it that I billed twice?", "grammar"),
        ("I have no ticket.", "I had no ticket.", "tense"),
        ("Can I get a new key?", "Can I get a key new?", "grammar"),  # the critic's alone
        ("I want to book a table.", "I want to book table.", "grammar"),
        ("Please reply today.", "Please reply it today.", "grammar"),
        ("The parcel has not arrived.", "The parcel didn't arrived.", "tense"),
        ("Put it on the bill.", "Put it on bill.", "grammar"),
        ("What is this fee for?", "What is this fee?", "grammar"),
        ("The fries were amazing.", "The fries were okay.", "softening"),
        ("The room was clean.", "The room was comfortable.", "word"),
        ("The pizza was great.", "The hotel was great.", "word"),
        ("My husband liked it.", "My wife liked it.", "word"),
        ("The lighting is warm.", "The lights are warm.", "word"),
        ("It was not bad.", "It was not awful.", "negation"),
        ("The one snag is the parking.", "The one snag of the parking.", "grammar"),
        ("I wasted my evening.", "I'm wasted my evening.", "grammar"),
        ("This little lamp is good.", "This lamp is good.", "claim dropped"),
        ("We like the tea as well as the cake.", "We like the tea as perfectly as the cake.", "claim dropped"),
        ("Is there a fee for my transfer?", "Is there a fee for a transfer?", "person"),
        ("Awful - keep your time and money.", "The money is awful - keep your time.", "grammar"),
        ("Explain your rules for fees.", "Explain your fees and rules.", "grammar"),
        ("It is $$$ to park.", "It's $$ to park.", "number"),
        ("We enjoyed the show.", "We like the show.", "word"),
        ("We enjoyed ourselves.", "We liked ourselves.", "word"),
        ("It is hard to burn soup but they did.", "It is hard to burn soup but I did.", "person"),
        ("They sell fresh bread.", "Sell fresh bread.", "person"),
        ("Don't trust the map.", "I don't trust the map.", "person"),
        ("I can never find it.", "I can't find it.", "claim dropped"),
        ("I will not fly with them again.", "I won't fly with them.", "claim dropped"),
        ("It is too bad the pool is shut.", "It is too poor the pool is shut.", "claim dropped"),
        ("I got two lamps and both broke in a week.", "I got two lamps in a week and both broke.", "roles"),
        ("The coffee was not up to par.", "The coffee wasn't up to a par.", "grammar"),
        ("It had a bad smell.", "It was a bad smell.", "grammar"),
        ("Food was hot.", "Meal was hot.", "word"),
        ("It has all the ports I want.", "I want all the ports.", "grammar"),
        ("We had booked earlier that week.", "We had booked earlier this week.", "claim dropped"),
        ("I lost mine.", "I am lost.", "person"),
        ("It is shameful.", "I'm shameful.", "person"),
        ("My parcel is not here yet.", "My parcel is not yet.", "claim dropped"),
        ("The key will not turn.", "The key would not turn.", "tense"),
        ("It also lacks a lid.", "It also lacks a lid also.", "stutter"),
        (
            "This is the best novel that shows such warm family ties.",
            "Family ties is the best novel that shows that this is so warm.",
            "roles",
        ),
        ("This is one of the good shops.", "This is the good shops.", "claim dropped"),
        ("The clerk was very helpful.", "The clerk was helpful.", "softening"),
        ("Move my seat from 10 to 4.", "Move my seat from 4 to 10.", "roles"),
        ("The tent is warmer than the cabin.", "The cabin is warmer than the tent.", "roles"),
        ("The parcel does not have a label.", "The parcel does not have labelled.", "grammar"),
        ("They place the order for you.", "They spot the order for you.", "word"),  # listed, but only for the noun
    ],
)
def test_a_fault_is_refused_for_its_reason(refusal, source, output, reason):
    assert refusal(source, output) == reason


@pytest.mark.parametrize(
    ("text", "rewritable"),
    [
        ("Hi team,\nThe lamp broke. Can you help?\n\nKind regards,\nZoë Okafor\nWe love good light.", 2),
        ("Dear Sir or Madam, the lamp broke. Thanks, Li Wei", 1),
        ("The lamp broke.\n--\nLi Wei, Head of Great Things", 1),
        ("Order: 10442\nThe lamp broke.\n> You wrote this line.\nSent from my phone", 1),
        ("The lamp that I ordered in the middle of last week has still not\narrived at my home.", 0),
        ("Thanks for nothing. The best lamp broke - twice.", 2),
    ],
)
def test_greetings_signatures_fields_and_broken_lines_are_left_alone(text, rewritable):
    assert len(Passage.of(text).sentences()) == rewritable


@given(st.lists(st.sampled_from(["Hi Al,", "\n", " ", "Good.", "Thanks", "--", "Bo", "it broke", "!"])).map("".join))
def test_a_passage_loses_no_character(text):
    assert "".join(Passage.of(text).pieces) == text


@pytest.mark.parametrize(
    "kept",
    [
        "小笼包 🥟",
        "https://example.com/a?b=1",
        "jo@example.com",
        "AB-1042",
        '"fresh" fish',
        "<b>",
        "#fail",
        "112-4471-09",
        "a1b2c3",
        "example.org/help",
    ],
)
def test_what_the_decoder_would_mangle_is_hidden_and_restored(kept):
    protected = protect(f"I loved the {kept} here.", str.isascii)
    assert kept not in protected.text
    assert protected.restore(protected.text) == f"I loved the {kept} here."
    assert protected.restore("I loved it here.") is None


def test_an_id_stays_after_the_word_that_led_it():
    protected = protect("Where is order AB-1042?", str.isascii)
    assert protected.restore("Where's order <extra_id_0>?") == "Where's order AB-1042?"
    assert protected.restore("Where is the order for <extra_id_0>?") is None


@given(st.text(), st.text())
def test_marking_changed_words_alters_no_character(source, output):
    assert "".join(piece for piece, _ in marked(source, output)) == output
    assert 0 <= change(source, output) <= 1


def test_only_changed_words_are_marked():
    assert [piece for piece, changed in marked("I like it", "I really love it.") if changed] == ["really", "love"]


@given(st.text('aB .!?"()\n\r\t🥟') | st.text())
def test_splitting_into_sentences_loses_no_character(text):
    assert "".join(sentences(text)) == text


def test_a_participle_after_do_is_a_slip():
    assert SLIPS.search("The parcel doesn't have arrived.") and not SLIPS.search("The parcel doesn't need a label.")


def test_an_output_of_marks_alone_is_refused(refusal):
    assert refusal("It is.", ",")
