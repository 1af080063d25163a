"""400 support tickets with 12 labels of 3 to 150 rows, put together from model-written sentences."""

import random
from dataclasses import dataclass

# For each label: how many tickets, and what they say.
TOPICS = {
    "late delivery": (150, "My order {id} is very late.|The {item} has still not arrived.|I have waited {n} days for the {item}.|The tracking page {url} shows nothing new.|When will order {id} be delivered?"),
    "refund": (80, "I want a refund for order {id}.|I returned the {item} {n} days ago.|The money is still not back in my account.|When will I get my refund?|The return form at {url} said that it would be quick."),
    "damaged item": (50, "The {item} arrived with a big crack.|The box of order {id} was wet and torn.|There is a picture of the damage at {url}.|The {item} is badly scratched.|Can you replace the broken {item}?"),
    "login": (35, "I can't log in with {email}.|The password reset link does not work.|My account has been locked for {n} days.|The page {url} rejects my password.|How do I get back into my account?"),
    "wrong item": (25, "You sent me the wrong {item}.|Order {id} had a different colour than I chose.|I ordered the {item} shown at {url}.|This is not the size that I bought.|Can I exchange it for the correct one?"),
    "billing": (20, "I was charged twice for order {id}.|The invoice has a mistake in the total.|There is an extra fee on my card.|Why is the price higher than at {url}?|Please send a corrected invoice to {email}."),
    "cancellation": (14, "Please cancel order {id}.|I do not need the {item} any more.|I bought the {item} by mistake.|Is it too late to cancel?"),
    "address change": (9, "I moved house {n} days ago.|Order {id} is going to my old address.|How can I change the delivery address?|The address form at {url} does not save."),
    "warranty": (6, "Is the {item} still under warranty?|The {item} stopped working after {n} months.|The warranty terms at {url} are not clear.|Can you repair it for free?"),
    "praise": (5, "Your staff were very helpful.|I love the {item} from order {id}.|The service was great.|I left a good review at {url}."),
    "privacy": (3, "Please delete all data about {email}.|I did not agree to the newsletter.|Who can see my personal details?"),
    "partnership": (3, "We would like to sell your {item} in our shops.|Our catalogue is at {url}.|Do you offer wholesale prices?"),
}  # fmt: skip
ITEMS = ["lamp", "kettle", "desk", "jacket", "monitor", "blender", "rug", "speaker"]
NAMES = ["Amara Okafor", "Li Wei", "José Álvarez", "Priya Nair", "Tom Hardwick", "Zoë van Dijk"]
GREETINGS = ["", "Hi, ", "Hello Support,\n", "Dear team,\n\n"]
CLOSINGS = ["", " You can reach me at {email}.", " Please answer soon.", " My order number is {id}."]
SIGNATURES = ["\n\nBest regards,\n{name}", "\nThanks,\n{name}\nGreat Homes Ltd", " Cheers, {name}", "\n-- \n{name} | {email}", "\n- {name}"]  # fmt: skip


@dataclass(frozen=True)
class Ticket:
    text: str
    label: str
    verbatim: list[str]  # its id, address, link and signature


def tickets(seed: int = 0) -> list[Ticket]:
    rng, made = random.Random(seed), []
    for label, (count, sentences) in TOPICS.items():
        for _ in range(count):
            number = rng.randrange(10_000, 99_999)
            fields = {
                "id": rng.choice([f"#{number}", f"ORD-{number}", f"112-{number}-07", f"zx{number}q", str(number)]),
                "email": f"buyer.{number}@example.com",
                "url": rng.choice([f"https://example.com/t?id={number}&x=1", f"www.example.org/{number}"]),
            }
            words = {**fields, "item": rng.choice(ITEMS), "n": rng.randrange(2, 20), "name": rng.choice(NAMES)}
            body = " ".join(rng.sample(sentences.split("|"), rng.randrange(2, 4))) + rng.choice(CLOSINGS)
            signature = rng.choice(SIGNATURES).format(**words)
            text = rng.choice(GREETINGS) + body.format(**words) + signature
            made.append(Ticket(text, label, [signature, *(value for value in fields.values() if value in text)]))
    rng.shuffle(made)
    return made
