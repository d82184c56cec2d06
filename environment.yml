# conda env create -f environment.yml && conda activate sonemap && make figures
name: sonemap
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - make
  - pip
  - av>=15.1
  - click>=8.2
  - ftfy>=6.2
  - ipykernel>=6.29
  - ipython>=8.20
  - ipywidgets>=8.1
  - jinja2>=3.1
  - jupyter_client>=8.6
  - jupyterlab>=4
  - latex2mathml>=3.77
  - lazy-loader>=0.4
  - librosa>=0.11
  - loky>=3.5
  - matplotlib-base>=3.10
  - minisom>=2.3.5
  - mistune>=3.1
  - mutagen>=1.47
  - nbclient>=0.10
  - nbformat>=5.10
  - numba>=0.61
  - numpy>=2.0
  - pandas>=2.2.2
  - papermill>=2.6
  - pillow>=10.1
  - platformdirs>=4
  - pooch>=1.8
  - requests>=2.33
  - rich>=13
  - scikit-learn>=1.6
  - scipy>=1.15
  - seaborn-base>=0.13.2
  - soxr-python>=0.5
  - threadpoolctl>=3.5
  - tqdm>=4.66
  # for the tests
  - dask-core
  - distributed
  - pytest
  - pytest-xdist
  - pip:
      - chardet>=7.8  # earlier releases often misread a short cue sheet
