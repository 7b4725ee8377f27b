"""Synthetic speech for the clinic benchmark: three sets of sentences, in three Piper voices with noise.

The medicine and trap sentences are model-written. Each set has a development and a test part.
"""

import os
from functools import cache

import numpy as np
import soxr
from huggingface_hub import hf_hub_download

from benchmarks.noise import add_noise
from benchmarks.scored import SAMPLE_RATE

VOICES = ["en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high"]
DECIBELS = 12

MEDICINE_FRAMES = [
    "are you still taking the {}", "i'm going to start you on {}", "have you ever tried {} for it",
    "i take {} every morning", "the hospital put my father on {} last winter", "are you allergic to {}",
    "did the {} help at all", "we could swap it for {} instead", "stop the {} if you get a rash",
    "my neighbour swears by {} but i was not sure",
]  # fmt: skip
# The first of each pair is said, and is taken out of the list; the second is listed.
SOUND_ALIKES = [
    ("hydroxyzine", "hydralazine"), ("prednisone", "prednisolone"), ("clonidine", "clozapine"),
    ("tramadol", "trazodone"), ("lorazepam", "diazepam"), ("azithromycin", "erythromycin"),
    ("escitalopram", "citalopram"), ("valsartan", "losartan"), ("nortriptyline", "amitriptyline"),
    ("duloxetine", "fluoxetine"), ("esomeprazole", "omeprazole"), ("hydrocodone", "oxycodone"),
    ("felodipine", "nifedipine"), ("glipizide", "gliclazide"), ("carbimazole", "methimazole"),
    ("pravastatin", "atorvastatin"), ("rizatriptan", "sumatriptan"), ("linagliptin", "sitagliptin"),
    ("desloratadine", "loratadine"), ("levofloxacin", "ciprofloxacin"), ("zantac", "xanax"),
    ("celexa", "celecoxib"), ("lamivudine", "lamotrigine"), ("quinidine", "quinine"),
    ("sulfadiazine", "sulfasalazine"), ("cyclosporine", "cyclizine"), ("metolazone", "metoprolol"),
    ("amiloride", "amlodipine"), ("penicillamine", "penicillin"), ("zyprexa", "zyrtec"),
    ("chlorpromazine", "chlorphenamine"), ("clonazepam", "temazepam"), ("clarithromycin", "erythromycin"),
    ("pantoprazole", "lansoprazole"), ("dihydrocodeine", "hydrocodone"), ("valacyclovir", "acyclovir"),
    ("oxcarbazepine", "carbamazepine"), ("levocetirizine", "cetirizine"), ("ampicillin", "amoxicillin"),
    ("nicardipine", "nifedipine"), ("fluvoxamine", "fluoxetine"), ("dapagliflozin", "empagliflozin"),
    ("betamethasone", "beclomethasone"), ("rosuvastatin", "simvastatin"), ("ephedrine", "epinephrine"),
]  # fmt: skip
TEST_SOUND_ALIKES = [
    ("famciclovir", "acyclovir"), ("oxazepam", "diazepam"), ("imipramine", "amitriptyline"),
    ("norfloxacin", "levofloxacin"), ("irbesartan", "olmesartan"), ("rabeprazole", "omeprazole"),
    ("nadolol", "atenolol"), ("itraconazole", "ketoconazole"), ("saxagliptin", "sitagliptin"),
    ("lovastatin", "rosuvastatin"), ("oxymorphone", "oxycodone"), ("methylprednisolone", "prednisolone"),
    ("desvenlafaxine", "venlafaxine"), ("ketoprofen", "ibuprofen"), ("captopril", "ramipril"),
]  # fmt: skip
NO_MEDICINE = [
    "have you been taking a leave from work", "are you taking any coding classes",
    "did you try the anvil in the workshop", "i take the ambient temperature every morning",
    "have you tried aspiring to something new", "i take the volume down at night",
    "are you on the centre committee", "have you tried the sink in the other room",
    "i was taking allegro lessons on the piano", "did you take any insulation out of the loft",
    "we met for men's night at the club", "i take my heron photos by the river",
    "have you taken any more fine china", "are you allergic to the pencil in your hand",
    "i'm going to give you some clarity", "try taking a nephew with you",
    "do you take the motoring magazine", "i have been taking lazy walks",
    "are you taking the war for granted", "have you tried some calamari",
    "have you tried the lantern in the shed", "are you still taking the advice",
    "i take the senate papers every morning", "did the melon help at all",
    "are you allergic to the anvil dust",
    "have you ever tried vitality classes", "i'm going to start you on the cresting wave exercise",
    "are you still taking the value pack", "did the insult help at all", "we could swap it for prosaic words",
]  # fmt: skip
TEST_NO_MEDICINE = [
    "are you still taking the ferry", "did the lecture help at all", "have you ever tried meditation for it",
    "i take my terrier out every morning", "are you allergic to the new carpet",
    "did the zinnias help at all", "we could swap it for a codebook",
    "i'm going to start you on the tram line", "stop the aspen logs",
    "my neighbour swears by her sewing club",
]  # fmt: skip
NEGATION_FRAMES = [
    ("i {} have any chest pain", "don't", "do"), ("you {} take this with food", "can't", "can"),
    ("i {} had a fever", "haven't", "have"), ("it is {} getting better", "not", "now"),
    ("you {} drive after taking it", "shouldn't", "should"), ("there is {} blood in it", "no", "some"),
    ("have you {} smoked", "never", "ever"), ("take them {} water", "without", "with"),
    ("the tablets {} help", "didn't", "did"), ("i am {} allergic to it", "not", "quite"),
    ("you {} need to worry about that", "don't", "do"), ("that {} normal", "isn't", "is"),
    ("you {} go to work tomorrow", "mustn't", "must"), ("it {} hurt when i cough", "doesn't", "does"),
]  # fmt: skip
NUMBER_FRAMES = [
    "take {} milligrams twice a day", "it started {} days ago", "i smoke about {} a day",
    "come back in {} weeks", "take {} tablets at night", "are you {} years old",
]  # fmt: skip
NUMBERS = [
    "thirteen", "thirty", "fourteen", "forty", "fifteen", "fifty", "sixteen", "sixty", "seventeen", "seventy",
    "eighteen", "eighty", "nineteen", "ninety", "nine", "eleven", "twelve", "eight",
]  # fmt: skip


def sentence_sets(data, drugs, development):
    """The sentences of each set, and the medicines to take out of the list for the traps."""
    random, part = np.random.default_rng(int(development)), slice(int(development), None, 2)
    lines = (data / "clinic" / ("doctor-train.txt" if development else "doctor-dev.txt")).read_text("utf-8")
    talk = [line for line in lines.splitlines() if 4 <= len(line.split()) <= 16]
    chosen_talk = list(random.choice(talk, 120 if development else 210, replace=False))
    medicines = random.choice(sorted(drugs[part]), 100, replace=False)
    unlisted = [said for said, _ in (SOUND_ALIKES if development else TEST_SOUND_ALIKES)]
    traps = [
        *(
            frame.format(drug)
            for drug in unlisted
            for frame in random.choice(MEDICINE_FRAMES, 3, replace=False)
        ),
        *(NO_MEDICINE if development else TEST_NO_MEDICINE) * len(VOICES),
        *(frame.format(word) for frame, *words in NEGATION_FRAMES[part] for word in words for _ in VOICES),
        *(frame.format(number) for number in NUMBERS for frame in NUMBER_FRAMES[part][:2]),
    ]
    sets = {
        "talk": chosen_talk,
        "medicines": [random.choice(MEDICINE_FRAMES).format(drug) for drug in medicines],
        "traps": traps,
    }
    return sets, unlisted


def speak(sentences, noise):
    random = np.random.default_rng(0)
    for number, sentence in enumerate(sentences):
        voice = _voice(VOICES[number % len(VOICES)])
        speech = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(sentence + ".")])
        speech = soxr.resample(speech, voice.config.sample_rate, SAMPLE_RATE)
        yield add_noise(np.pad(speech, SAMPLE_RATE // 4), noise, DECIBELS, random)


@cache
def _voice(name):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from piper import PiperVoice

    locale, speaker, quality = name.split("-")
    file = f"en/{locale}/{speaker}/{quality}/{name}.onnx"
    return PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", file + end) for end in ("", ".json")))
