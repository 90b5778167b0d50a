"""BMI from one picture and nothing else, by a DenseNet that a group trains on its own cohort."""
