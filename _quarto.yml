project:
  type: website
  output-dir: _docs

format:
  html:
    theme: cosmo
    css: styles.css
    toc: true
    html-math-method: katex
    code-overflow: scroll
    highlight-style: a11y
    grid:
      sidebar-width: 290px
      body-width: 900px
      margin-width: 220px

website:
  title: spectral_nb
  description: Weighted automata and structured dictionaries, as a book that runs.
  page-navigation: true
  search: true
  sidebar:
    style: docked
    search: true
    collapse-level: 1
    contents:
      - index.ipynb
      - section: Tutorials
        contents: tutorials/*.ipynb
      - section: Automata
        contents: sequences/*.ipynb
      - section: Transducers
        contents: transducers/*.ipynb
      - section: Convex optimisation
        contents: optim/*.ipynb
      - section: Dictionaries
        contents: dictionary/*.ipynb
      - section: Dashboards
        contents: explore/*.ipynb
      - section: Guides
        contents: guides/*.ipynb
      - section: Experiments
        contents: experiments/*.ipynb
      - section: API reference
        contents: api/*.ipynb
      - section: Under the floor
        contents: [base/*.ipynb, io/*.ipynb]
