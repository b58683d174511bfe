"""All that knows of Airflow: the timetable, the tasks that call each stage, and the Assets."""
