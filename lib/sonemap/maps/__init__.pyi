from . import ensemble as ensemble
from . import genres as genres
from . import shifts as shifts
from . import som as som
from . import splits as splits
from . import views as views
