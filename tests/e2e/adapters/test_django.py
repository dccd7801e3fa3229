"""Django and REST framework."""

from scenarios import scenario_test

FILES = {
    "site_settings.py": """
        INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "rest_framework.authtoken", "library"]
        LOAN_DAYS = 14
    """,
    "conftest.py": """
        import os, django
        os.environ["DJANGO_SETTINGS_MODULE"] = "site_settings"
        django.setup()
    """,
    "library/__init__.py": "",
    "library/models.py": """
        from django.conf import settings
        from django.db import models
        class Shelved(models.QuerySet):
            def shelved(self):
                return self.filter(state="in")
        class Recent(models.Manager):
            def get_queryset(self):
                return Shelved(self.model).order_by("-added")
        class Noted(models.Model):
            branch = models.ForeignKey("library.Branch", models.CASCADE, related_name="%(class)s_notes")
            class Meta:
                abstract = True
        class Branch(models.Model):
            code = models.CharField(max_length=4, primary_key=True)
        class Writer(models.Model):
            name = models.CharField(max_length=80)
            mentor = models.ForeignKey("self", models.SET_NULL, null=True, related_name="pupils")
        class Book(Noted):
            title = models.CharField(max_length=80)
            state = models.CharField(max_length=4, choices=[("in", "In")])
            added = models.DateTimeField()
            facts = models.JSONField()
            writer = models.ForeignKey(Writer, models.CASCADE)
            readers = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="read")
            objects = Shelved.as_manager()
            recent = Recent()
            @property
            def label(self):
                return self.title
        class Atlas(Book):
            scale = models.IntegerField()
        class Cover(models.Model):
            book = models.OneToOneField(Book, models.CASCADE)
        def by_writer(**options):
            return models.ForeignKey(Writer, models.CASCADE, **options)
        class Prize(models.Model):
            winner = by_writer()
    """,
}
SCENARIOS = {
    "fields_and_what_is_derived": """
        from library.models import Book, Branch, Writer
        def show(book: Book, writer: Writer, branch: Branch):
            book.pk, book.id, book.writer_id, book.title.upper(), book.added.year, book.label, book._meta
            book.get_state_display(), book.writer.mentor.name, book.cover.book, book.atlas.scale
            writer.pupils.first().name, writer.book_set.shelved().count(), branch.book_notes
            book.readers.first().read.all(), writer.prize_set
            book.readers.first().auth_token.key  # unverified
            book.name  # invented-attribute
            book.get_title_display()  # invented-attribute
            book.added.split("T")  # invented-attribute
            book.title()  # kind-mismatch
            writer.books  # invented-attribute
            writer.writer_set  # invented-attribute
            writer.book_set.append(book)  # invented-attribute
            branch.id  # invented-attribute
            branch.cover_notes  # invented-attribute
        ---
        app.show(Mock(), Mock(), Mock())
    """,
    "attributes_from_elsewhere": """
        from django.db.models import Count, Prefetch
        from library.models import Writer
        def busy():
            return Writer.objects.annotate(works=Count("book")).prefetch_related(Prefetch("pupils", to_attr="young"))
        def rank(writer: Writer):
            writer.place = 1
        def show(writer: Writer):
            writer.works  # unverified
            writer.young  # unverified
            writer.place  # unverified
            return {"age": writer.age}  # invented-attribute
        ---
        app.show(Mock())
    """,
    "query_set_chains": """
        from django.shortcuts import get_object_or_404
        from library.models import Book, Writer
        def find():
            Book.objects.shelved().exclude(state="out").order_by("title")[0].title
            Book.recent.all().shelved().exists()
            Writer.objects.shelved()  # invented-attribute
            Writer.objects.delete()  # invented-attribute
            Writer.objects.all().scalar()  # invented-attribute
            Writer.objects.get_or_create(name="n", defaults={})[0].name
            Writer.objects.get_or_create(name="n").name  # invented-attribute
            Writer.objects.filter().name  # invented-attribute
            Writer.objects.values("name").first().items()  # unverified
            get_object_or_404(Writer, pk=1).title  # invented-attribute
        async def later():
            (await Writer.objects.aget(pk=1)).name
            await Writer.objects.get(pk=1)  # async-mismatch
        ---
        with patch("APP.Book"), patch("APP.Writer") as writer, patch("APP.get_object_or_404"):
            app.find()
            writer.objects = AsyncMock()
            asyncio.run(app.later())
    """,
    "lookup_keywords": """
        from library.models import Book, Writer
        def find():
            Book.objects.filter(pk__in=[], writer_id=1, writer__mentor__name__istartswith="a", added__year__gte=1)
            Book.objects.filter(facts__any__key=1, writer__isnull=True, cover__id=1, atlas__scale=1, readers__email="")
            Writer.objects.exclude(book__title="t", pupils=None)
            Writer.objects.filter(works__gt=1)  # unverified
            Book.objects.filter(label="t")  # bad-call
            Book.objects.filter(writer__title="t")  # bad-call
            Book.objects.get(added__after=1)  # bad-call
            Writer.objects.filter(book_set__title="t")  # bad-call
            Book(title="t", writer_id=1), Book.objects.create(title="t")
            Book(name="t")  # bad-call
            Book.objects.create(name="t")  # bad-call
            Book.objects.all().update(name="t")  # bad-call
        ---
        with patch("APP.Book"), patch("APP.Writer"):
            app.find()
    """,
    "requests": """
        from django.http import HttpRequest
        from django.urls import path
        from rest_framework.decorators import api_view
        from rest_framework.views import APIView
        def page(request):
            request.GET.get("q"), request.session.get("k"), request.user.is_authenticated, request.user.email
            request.user.is_authenticated()  # kind-mismatch
            request.user.nickname  # invented-attribute
            request.LANGUAGE_CODE  # unverified
            request.query_params  # invented-attribute
        urlpatterns = [path("", page)]
        def own(loan, user):
            loan.user = user
        def shared(request: HttpRequest):
            request.query_params  # unverified
        @api_view()
        def endpoint(request: HttpRequest):
            return request.data
        class Books(APIView):
            def get(self, request: HttpRequest):
                request.query_params.get("q"), request.data, request.META, request.session.flush()
                request.json  # invented-attribute
        ---
        app.page(Mock()), app.shared(Mock()), app.Books().get(Mock())
    """,
    "forms_and_serializers": """
        from django import forms
        from rest_framework import serializers
        class Search(forms.Form):
            text = forms.CharField()
        class Listed(serializers.Serializer):
            text = serializers.CharField()
        def read(form: Search, serializer: Listed):
            form.is_valid(), form.cleaned_data, serializer.is_valid(raise_exception=True)
            form.validated_data  # invented-attribute
            serializer.cleaned_data  # invented-attribute
            Listed([], many=True).child  # unverified
        ---
        with patch("APP.Listed"):
            app.read(Mock(), Mock())
    """,
    "settings_and_cache": """
        from django.conf import settings
        from django.core.cache import cache
        from django.core.management.base import BaseCommand
        def read():
            settings.LOAN_DAYS, settings.DEBUG
            settings.LOAN_WEEKS  # invented-attribute?
            cache.set("k", 1, timeout=5)
            cache.set("k", 1, ex=5)  # bad-call
            cache.setex("k", 5, 1)  # invented-attribute
        class Command(BaseCommand):
            def handle(self):
                self.style.WARNING("w")  # unverified
        ---
        with patch("APP.settings", Mock()), patch("APP.cache", Mock()):
            app.read()
        command = app.Command()
        command.style = Mock()
        command.handle()
    """,
}
test_scenario, report = scenario_test(SCENARIOS, FILES)
