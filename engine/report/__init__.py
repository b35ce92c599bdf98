"""Groups a study's answers, and turns them into figures and exports."""
