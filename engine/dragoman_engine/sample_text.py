"""Text to calibrate a model on, in any language, made from the model's own vocabulary."""

import numpy as np

from .architecture import Architecture
from .families import Tokenizer
from .jobs import Job, SearchOptions

# Random pieces exercise rare words; these add the syntax of real text where the model reads English.
ENGLISH = """\
Could you tell me when the next train to the airport leaves?
The committee postponed its decision until March, citing a lack of reliable figures.
Your password must be at least 12 characters long and cannot contain spaces.
She had never seen the sea, so we drove all night to reach the coast before sunrise.
Prices rose by 3.7% in 2019, the sharpest increase in more than a decade.
Save changes before closing?
"I don't know who took it," he said, "but it was here yesterday."
Preheat the oven, whisk the eggs with the sugar and fold in the flour.
The court ruled that the company had broken the law and ordered it to pay $4.2 million.
Patients who received the drug recovered faster, although some complained of headaches.
Thanks a lot, see you on Thursday!
If the light keeps blinking, unplug the device and wait for thirty seconds.
The river, which rises in the northern mountains, floods the valley almost every spring.
We regret to inform you that your order has been delayed by bad weather.
Both teams scored twice in the second half, and the match went to penalties.
Settings
Researchers in Kenya and Norway have discovered why some birds stop migrating.
No part of this agreement may be transferred without the written consent of both parties.
What would you have done if nobody had believed you?
The hotel offers quiet rooms, free parking and a small garden behind the old town wall.
Thousands of protesters marched through the capital on Sunday, demanding new elections.
The file could not be opened because another program is using it.
My grandmother used to say that patience is cheaper than regret.
Children under six travel free, but they must be accompanied by an adult.""".splitlines()


def sample_jobs(tokenizer: Tokenizer, architecture: Architecture, count: int) -> list[Job]:
    """The same greedy jobs every time, spread over the model's languages."""
    random = np.random.default_rng(0)
    pieces, scores = zip(*tokenizer.source_pieces(), strict=True)
    # Scores are log-probabilities or minus the rank, by the kind of vocabulary. Both give the rank, and a
    # flattened Zipf's law over it draws more rare words than real text has.
    odds = (np.argsort(np.argsort(np.negative(scores), kind="stable")) + 3.0) ** -0.9
    odds /= odds.sum()
    sources, targets = sorted(tokenizer.sources) or ["en"], sorted(tokenizer.targets) or ["en"]

    jobs, word_by_word = [], SearchOptions(beam_size=1, iterations=0)
    for number in range(count):
        if "en" in sources and number % 5 == 0:
            text, source = ENGLISH[number // 5 % len(ENGLISH)], "en"
        else:
            drawn = random.choice(len(pieces), random.integers(2, 32), p=odds)
            text = "".join(pieces[i] for i in drawn).replace("▁", " ").strip() + "." * (number % 2)
            source = sources[random.integers(len(sources))]
        target = targets[random.integers(len(targets))]
        ids = tokenizer.encode(text, source, target)[-min(64, architecture.max_length) :]
        jobs.append(Job(number, ids, tokenizer.start(target), word_by_word, len(ids) + 8))
    return jobs
