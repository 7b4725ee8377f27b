from .evaluation import Evaluation as Evaluation
from .evaluation import evaluate as evaluate
from .tagger import Tagger as Tagger
from .tasks import Decisions as Decisions
from .tasks import LearnedTask as LearnedTask
