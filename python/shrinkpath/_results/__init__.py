"""What a fit returns, and how it is scored, shown and stored."""

from .cv_result import CVResult
from .model import Model, load
from .path import Path
from .setting import Setting

__all__ = ["CVResult", "Model", "Path", "Setting", "load"]
