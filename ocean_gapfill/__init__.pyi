from . import methods as methods
from . import plot as plot
from .batch import fill_each as fill_each
from .causes import causal_graph as causal_graph
from .causes import information_flow as information_flow
from .cf.settings import Settings as Settings
from .core.errors import InputError as InputError
from .cross_validation import cross_validate as cross_validate
from .cross_validation import worth_filling as worth_filling
from .embedding import delay_curve as delay_curve
from .embedding import embed as embed
from .embedding import embedding_dimension as embedding_dimension
from .embedding import false_neighbours as false_neighbours
from .embedding import loss_surface as loss_surface
from .embedding import time_delay as time_delay
from .embedding import trajectory_loss as trajectory_loss
from .files import open_record as open_record
from .files import write_record as write_record
from .fill import fill_gaps as fill_gaps
from .fill import fit as fit
from .gaps import find_gaps as find_gaps
from .model import Model as Model
from .model import load_model as load_model
from .report import write_report as write_report
from .uncertainty import interpolation_uncertainty as interpolation_uncertainty
from .upsampling import upsample as upsample

__version__: str
