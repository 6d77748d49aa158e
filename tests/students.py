"""Students of the toy task's model."""

import random

from dragoman_engine import families
from dragoman_engine.backends.cpu.precision import wide_model
from dragoman_engine.backends.torch.backend import as_tensors
from dragoman_engine.distill.folder import Folder
from dragoman_engine.distill.learner import Learner
from dragoman_engine.distill.teacher import Teacher
from dragoman_engine.families import student
from tests.models import on_cpu
from tests.toy_task import START, toy_pairs


def save(learner, teacher, output):
    output.mkdir(exist_ok=True)
    config = student.describe(families.read_config(teacher), learner.architecture, "en", "de", learner.depths)
    Folder(output, {}).finish(teacher, config, learner.weights)
    return output


def load(folder):
    return families.read_architecture(folder), families.read_weights(folder)


def toy_lessons(trained):
    teacher = Teacher(trained[0], on_cpu(trained[0], wide_model(*trained)).backend, [START], align=True)
    return teacher.teach(list({tuple(source): 0 for source, _ in toy_pairs(3000, seed=3)}))


def teach(trained, lessons, preset, steps):
    learner = Learner(trained[0], as_tensors(trained[1]), preset, [START], lessons[:128], rate=0.05)
    chance = random.Random(0)
    for step in range(steps):
        learner.learn(chance.sample(lessons, 32), step / steps)
    return learner
