from .model import HmmAcousticModel as HmmAcousticModel
from .training import train_hmm as train_hmm
