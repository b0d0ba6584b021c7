from django.contrib import admin
from django.urls import path

from .models import Customer, Order

admin.site.register(Customer, search_fields=["name"], list_display=["name"], list_filter=["active", "tags"])
admin.site.register(Order, date_hierarchy="placed")

urlpatterns = [path("admin/", admin.site.urls)]
