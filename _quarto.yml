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
      sidebar-width: 270px
      body-width: 950px
      margin-width: 170px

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
        contents:
          - sequences/02_wfa.ipynb
          - sequences/00_corpus.ipynb
          - sequences/03_transitions.ipynb
          - sequences/04_basis.ipynb
          - sequences/05_counting.ipynb
          - sequences/06_hankel.ipynb
          - sequences/07_svd.ipynb
          - sequences/08_prediction.ipynb
          - sequences/09_selection.ipynb
          - sequences/10_convex.ipynb
          - sequences/11_formulations.ipynb
          - sequences/12_ngram.ipynb
          - sequences/13_baum_welch.ipynb
          - sequences/14_mixture.ipynb
          - sequences/15_refinement.ipynb
          - sequences/16_model.ipynb
          - sequences/17_streaming.ipynb
          - sequences/18_display.ipynb
      - section: Transducers
        contents: transducers/*.ipynb
      - section: Convex optimisation
        contents: optim/*.ipynb
      - section: Dictionaries
        contents: dictionary/*.ipynb
      - section: Dashboards and sweeps
        contents:
          - explore/03_hankel.ipynb
          - explore/04_solvers.ipynb
          - explore/05_game.ipynb
          - explore/06_pronunciation.ipynb
          - explore/07_groups.ipynb
          - explore/08_inpainting.ipynb
          - explore/10_sweeps.ipynb
          - explore/11_runs.ipynb
          - explore/02_atoms.ipynb
      - section: Guides
        contents:
          - guides/own_data.ipynb
          - guides/command_line.ipynb
          - guides/parameters.ipynb
          - guides/saving.ipynb
          - guides/plugins.ipynb
          - guides/scale.ipynb
          - guides/other_tools.ipynb
      - section: Experiments
        contents: experiments/*.ipynb
      - section: API reference
        contents: api/*.ipynb
      - appendix/notation.ipynb
      - appendix/bibliography.ipynb
      - section: Under the floor
        contents:
          - section: Basics
            contents: base/*.ipynb
          - section: Files and data
            contents:
              - sequences/01_reading.ipynb
              - sequences/01a_events.ipynb
              - io/00_downloads.ipynb
              - io/01_sequence_data.ipynb
              - io/02_dictionary_data.ipynb
              - io/03_tables.ipynb
              - io/04_flattening.ipynb
              - io/05_saving.ipynb
              - io/06_pictures.ipynb
          - section: Sweeps and widgets
            contents:
              - explore/00_style.ipynb
              - explore/01_results.ipynb
              - explore/01a_repair_figure.ipynb
              - explore/12_measures.ipynb
              - explore/13_sharing.ipynb
              - explore/14_scripts.ipynb
              - explore/15_checkpoints.ipynb
              - explore/20_pictures.ipynb
              - explore/21_widgets.ipynb
              - explore/22_sliders.ipynb
              - explore/23_samples.ipynb
          - section: The command line
            contents: cli/*.ipynb
