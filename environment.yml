# micromamba create -f environment.yml && micromamba run -n lemmaformer lemmaformer check
name: lemmaformer
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - beautifulsoup4>=4.12
  - docutils>=0.20
  - furo>=2024.8.6
  - gmpy2>=2.2
  - ipykernel>=6.29
  - jupyterlab>=4
  - lazy-loader>=0.4
  - markdown-it-py>=3
  - matplotlib-base>=3.9
  - mdit-py-plugins>=0.4.1
  - mpmath>=1.3
  - myst-nb>=1.2
  - nbclient>=0.10
  - nbformat>=5.10
  - nbval>=0.11
  - numpy>=2.0
  - pillow>=10
  - platformdirs>=4
  - psutil>=5.9
  - python-calamine>=0.4
  - python-flint>=0.8
  - rich>=13.8
  - scipy>=1.13.1
  - pygments>=2.19
  - sphinx>=8
  - sympy>=1.14
  - threadpoolctl>=3.1
  - typer>=0.21.1
  - z3-solver>=4.13
  - pip
  - pip:
      - --editable .
