from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0004_earned_pay"),
    ]

    operations = [
        migrations.AddField(
            model_name="study",
            name="staged_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
    ]
