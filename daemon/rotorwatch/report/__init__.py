"""Tables, plots and self-contained HTML, shared by the web page and the reports."""
