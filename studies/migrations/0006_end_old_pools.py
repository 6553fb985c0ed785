"""End the pools through which someone who was removed from a study's team could still read its results."""

from typing import Any

from django.db import migrations


def end_old_pools(apps: Any, schema_editor: Any) -> None:
    study, log = apps.get_model("studies", "Study"), apps.get_model("studies", "AuditEntry")
    for link in study.pooled_with.through.objects.select_related("from_study", "to_study"):
        pool, source = link.from_study, link.to_study
        outsiders = pool.memberships.filter(user__is_superuser=False).exclude(user__memberships__study=source)
        removals = [f"Removed {name} from the team" for name in outsiders.values_list("user__username", flat=True)]
        if log.objects.filter(study=source, action__in=removals).exists():
            link.delete()
            for each in (pool, source):
                log.objects.create(study=each, action=f"Ended a link: {pool.slug} pools the trials of {source.slug}")


class Migration(migrations.Migration):
    dependencies = [("studies", "0005_staging"), ("auth", "0012_alter_user_first_name_max_length")]

    operations = [migrations.RunPython(end_old_pools, migrations.RunPython.noop)]
