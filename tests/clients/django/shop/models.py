from __future__ import annotations

import uuid
from datetime import datetime, timedelta
from decimal import Decimal

from django.db import models
from django.db.models.functions import Lower


class Tag(models.Model):
    label: models.SlugField[str, str] = models.SlugField(unique=True)


class Customer(models.Model):
    name: models.CharField[str, str] = models.CharField(max_length=40, db_comment="as on the invoice")
    email: models.EmailField[str, str] = models.EmailField(unique=True, db_collation="utf8mb4_bin")
    active: models.BooleanField[bool, bool] = models.BooleanField(db_default=True)
    token: models.UUIDField[uuid.UUID, uuid.UUID] = models.UUIDField(default=uuid.uuid4, editable=False)
    profile = models.JSONField(default=dict, blank=True)
    photo: models.BinaryField[bytes, bytes] = models.BinaryField(default=b"")
    tags: models.ManyToManyField[Tag, models.Model] = models.ManyToManyField(Tag, blank=True)

    class Meta:
        db_table_comment = "people who buy"
        indexes = (models.Index(Lower("name"), name="by_lower_name"),)


class Order(models.Model):
    customer: models.ForeignKey[Customer, Customer] = models.ForeignKey(Customer, models.CASCADE)
    placed: models.DateTimeField[datetime, datetime] = models.DateTimeField()
    delay: models.DurationField[timedelta, timedelta] = models.DurationField(default=timedelta)
    quantity: models.PositiveIntegerField[int, int] = models.PositiveIntegerField()
    price: models.DecimalField[Decimal, Decimal] = models.DecimalField(max_digits=8, decimal_places=2)
    total = models.GeneratedField(
        expression=models.F("quantity") * models.F("price"),
        output_field=models.DecimalField(max_digits=12, decimal_places=2),
        db_persist=True,
    )

    class Meta:
        indexes = (models.Index(fields=["-placed"], name="newest_first"),)
        constraints = (
            models.CheckConstraint(condition=models.Q(price__gt=0), name="has_price"),
            models.UniqueConstraint(fields=["customer", "placed"], name="one_at_a_time"),
        )
