from datetime import UTC, datetime, timedelta
from decimal import Decimal

from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Count, Exists, F, OuterRef, QuerySet, Sum, Window
from django.db.models.functions import Rank, TruncMonth
from django.test import TestCase

from .models import Customer, Order, Tag

NEW_YEAR = datetime(2024, 1, 1, 0, 0, 0, 250, UTC)


def names(customers: QuerySet[Customer]) -> list[str]:
    return sorted(customer.name for customer in customers)


class ShopTest(TestCase):
    def setUp(self) -> None:
        profile = {"languages": ["fr", "en"], "age": 30}
        self.zoe = Customer.objects.create(name="Zoé", email="z@example.com", profile=profile, photo=b"\0\xff'")
        self.bob = Customer.objects.create(name="Bob", email="b@example.com")
        self.zoe.tags.add(Tag.objects.create(label="regular"))
        Order.objects.bulk_create(
            Order(customer=self.zoe, placed=NEW_YEAR + timedelta(20 * n), quantity=n + 1, price=Decimal("2.50"))
            for n in range(3)
        )

    def test_values_come_back(self) -> None:
        found = Customer.objects.get(token=self.zoe.token)
        self.assertEqual((found.profile, found.photo, found.active), (self.zoe.profile, b"\0\xff'", True))
        self.assertEqual(Order.objects.values_list("placed", "total").earliest("placed"), (NEW_YEAR, Decimal("2.50")))

    def test_lookups(self) -> None:
        customers = Customer.objects
        self.assertEqual(names(customers.filter(name__iexact="ZOE")), ["Zoé"])
        self.assertEqual(names(customers.filter(name__contains="bo")), [])
        self.assertEqual(names(customers.filter(name__regex="^B.b$")), ["Bob"])
        self.assertEqual(names(customers.filter(profile__age__gt=20, profile__languages__contains=["fr"])), ["Zoé"])
        self.assertEqual(names(customers.exclude(profile__has_key="age")), ["Bob"])
        self.assertEqual(names(customers.filter(~Exists(Order.objects.filter(customer=OuterRef("pk"))))), ["Bob"])
        self.assertEqual(names(customers.all().intersection(customers.filter(tags__label="regular"))), ["Zoé"])

    def test_groups_and_windows(self) -> None:
        months = Order.objects.values(month=TruncMonth("placed")).annotate(n=Count("pk"), paid=Sum("total"))
        self.assertEqual(list(months.order_by("month").values_list("n", "paid")), [(2, 7.5), (1, 7.5)])
        ranked = Order.objects.annotate(rank=Window(Rank(), order_by="-quantity")).order_by("placed")
        self.assertEqual(list(ranked.values_list("rank", flat=True)[1:]), [2, 1])

    def test_changes(self) -> None:
        again = Customer(name="Robert", email=self.bob.email)
        Customer.objects.bulk_create([again], update_conflicts=True, update_fields=["name"])
        self.assertEqual(names(Customer.objects.select_for_update(skip_locked=True)), ["Robert", "Zoé"])
        self.assertEqual(Order.objects.filter(customer__name="Zoé").update(placed=F("placed") + F("delay")), 3)
        self.assertEqual(self.zoe.delete()[0], 5)

    def test_constraints(self) -> None:
        for field, value in [("price", 0), ("placed", NEW_YEAR), ("customer", self.bob.pk + 1)]:
            with self.assertRaises(IntegrityError), transaction.atomic():
                Order.objects.update(**{field: value})
        self.assertEqual(Order.objects.filter(price=Decimal("2.50")).count(), 3)

    def test_admin(self) -> None:
        self.client.force_login(User.objects.create_superuser("admin"))
        added = self.client.post("/admin/shop/customer/add/", {"name": "Ann", "email": "a@example.com", "profile": "{}"})
        self.assertRedirects(added, "/admin/shop/customer/")
        self.assertContains(self.client.get("/admin/shop/customer/", {"q": "ann"}), "1 result")
        self.assertContains(self.client.get("/admin/shop/order/"), "February 2024")
        self.client.post(f"/admin/shop/customer/{self.zoe.pk}/delete/", {"post": "yes"})
        self.assertEqual((names(Customer.objects.all()), LogEntry.objects.count()), (["Ann", "Bob"], 2))
