summary: As default, with ranks dealt to the nodes in turn
placement: cyclic
