def odds(p, floor=0.01):
    return p[:, 1:] / (p[:, :1] + floor)
