from django import template

from evaluations.comparisons.reading import points, scale_of

register = template.Library()
register.filter(points)
register.filter(scale_of)
