"""All that imports Airflow or Cosmos: the timetable, the tasks that call each stage, the Assets and the plugin."""
