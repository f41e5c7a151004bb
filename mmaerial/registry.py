"""Children of MMEngine's registries. Configs name our modules ``type='mmaerial.X'``, with no imports."""

from mmengine import registry as root
from mmengine.registry import Registry


def _child(parent: Registry, location: str) -> Registry:
    return Registry(parent.name, parent=parent, scope="mmaerial", locations=[f"mmaerial.{location}"])


MODELS = _child(root.MODELS, "models")
TASK_UTILS = _child(root.TASK_UTILS, "models")
WEIGHT_INITIALIZERS = _child(root.WEIGHT_INITIALIZERS, "models")
DATASETS = _child(root.DATASETS, "datasets")
TRANSFORMS = _child(root.TRANSFORMS, "datasets")
FUNCTIONS = _child(root.FUNCTIONS, "datasets")
METRICS = _child(root.METRICS, "evaluation.scene_metric")
MODEL_WRAPPERS = _child(root.MODEL_WRAPPERS, "engine")
HOOKS = _child(root.HOOKS, "engine")
LOOPS = _child(root.LOOPS, "engine")
OPTIMIZERS = _child(root.OPTIMIZERS, "engine")
OPTIM_WRAPPERS = _child(root.OPTIM_WRAPPERS, "engine")
OPTIM_WRAPPER_CONSTRUCTORS = _child(root.OPTIM_WRAPPER_CONSTRUCTORS, "engine")
