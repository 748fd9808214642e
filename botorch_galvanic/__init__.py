"""Staggered active learning for galvanic corrosion, as a plug-in for BoTorch and Ax.

Nothing is imported here, so that the file readers and the command line start without torch.
"""
