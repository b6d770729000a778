"""Is a gradient the slope of its function?

truth       the true slopes, from a formula or from differences of code that is run
sampled     judge a gradient at many inputs
proved      judge a written gradient over a whole interval
backward    what autograd would compute for code that is read
figure      the two slopes together
"""
