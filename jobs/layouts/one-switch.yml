summary: As default, on nodes under one switch
switches: 1
