(** Lemma 4 of the slides, the restricted Stone–Weierstrass theorem: two points at a time are
    enough.

    For each pair of anchors take a member of L that nearly matches the target at both. The
    maximum, over the first anchor, of the minimum over the second is then near the target.

    Stated in statements/slides/SlidesLemma4.v. *)

From Coq Require Import Reals List Lra Psatz Classical.
From Lemmaformer Require Import RealFacts.
From Lemmaformer Require Export MaxMin.
Import ListNotations.
Open Scope R_scope.

(** * The max-min construction *)

Lemma metric_positive {X : Type} (d : X -> X -> R) x y : is_metric d -> x <> y -> 0 < d x y.
Proof.
  intros metric differ. destruct (metric x y x) as (zero & symmetric & triangle).
  rewrite (proj2 (proj1 (metric x x x)) eq_refl) in triangle.
  assert (d x y <> 0) by tauto. lra.
Qed.

Theorem lipschitz_lemma_4_holds : lipschitz_lemma_4.
Proof.
  intros X d L metric steady H f eps Hf Heps. destruct (H Two_points) as (x0 & x1 & two).
  (* At two different points, some member meets f at the first and is near it at the second. *)
  assert (different : forall p q, p <> q -> exists g, L g /\ g p = f p /\
    Rabs (g q - f q) <= eps / 2).
  { intros p q positive%(metric_positive d _ _ metric).
    destruct (make_room (f p) (f q) (d p q) (eps / 2)) as (b & room & near); [apply Hf | lra.. |].
    destruct (H Separation p q _ _ room) as (g & Lg & Ep & <-). now exists g. }
  (* Finitely many anchors are within eps/4 of every point. *)
  destruct (H Compactness (fun x y => d y x < eps / 4)) as [anchors net].
  { intros x. exists (eps / 4). split; [lra | easy]. }
  (* A maximum of minima of those members is near f at the anchors, and so everywhere. *)
  destruct (max_min X (fun _ => True) L f (eps / 2) (eps / 4) (H Maxima) (H Minima))
    with (anchors := anchors)
    as (g & Lg & near).
  - (* To fit one point alone, pair it with any other. *)
    intros p q _ _. destruct (classic (p = q)) as [<- | (g & Lg & E & near)%different].
    + assert (exists q, p <> q) as [q (g & Lg & E & _)%different].
      { destruct (classic (p = x0)) as [-> |]; eauto. }
      exists g. split; [easy | split_Rabs; lra].
    + exists g. split; [easy | split_Rabs; lra].
  - destruct (different x0 x1 two) as (g & ? & _). now exists g.
  - now apply Forall_forall.
  - intros x _. destruct (net x) as (z & Hz & near). exists z. repeat split; [easy | |].
    + specialize (Hf x z). lra.
    + intros g Lg. specialize (steady g Lg x z). lra.
  - exists g. split; [easy|]. intros x. specialize (near x I). lra.
Qed.

(** * Why each hypothesis is needed *)

(** The space of the three points -1, 0 and 1. *)
Definition place (x : comparison) : R := match x with Lt => -1 | Eq => 0 | Gt => 1 end.
Definition gap3 (x y : comparison) : R := Rabs (place x - place y).

Lemma three_points_metric : is_metric gap3.
Proof.
  intros x y z. unfold gap3. repeat split; [|intros ->|..]; try (split_Rabs; lra).
  destruct x, y; trivial; simpl; split_Rabs; lra.
Qed.

Lemma finite_is_compact {X : Type} (d : X -> X -> R) all :
  is_metric d -> (forall x : X, In x all) -> is_compact d.
Proof.
  intros metric listed U open. exists all. intros y. exists y. split; [easy|].
  destruct (open y) as (r & Hr & inside). apply inside. now rewrite (proj2 (proj1 (metric y y y))).
Qed.

Lemma three_points_meet L : meets gap3 L Compactness /\ meets gap3 L Two_points.
Proof.
  split; [|now exists Lt, Gt]. apply (finite_is_compact _ [Lt; Eq; Gt] three_points_metric).
  intros []; simpl; auto.
Qed.

(** The convex (s = 1) or concave (s = -1) functions. They separate, but miss the peak -s |x|. *)
Definition bent (s : R) (f : comparison -> R) : Prop :=
  nonexpansive gap3 f /\ 0 <= s * (f Lt + f Gt - 2 * f Eq).

Lemma bent_separates s : meets gap3 (bent s) Separation.
Proof.
  intros x y a b room. unfold gap3 in room.
  assert (place y - place x <> 0) by (split_Rabs; lra). set (t := (b - a) / (place y - place x)).
  assert (E : t * (place y - place x) = b - a) by (unfold t; now field).
  assert (Rabs t <= 1) by (split_Rabs; nra).
  exists (fun z => a + t * (place z - place x)). repeat split; try (simpl; lra).
  intros p q. replace (_ - _) with (t * (place p - place q)) by ring.
  rewrite <- (Rmult_1_l (gap3 p q)). now apply Rabs_mult_le, Rle_refl.
Qed.

Lemma bent_not_dense s : s = 1 \/ s = -1 -> ~ is_dense gap3 (bent s).
Proof.
  intros Hs dense.
  destruct (dense (fun x => - s * Rabs (place x)) (/ 4)) as (g & [_ curved] & near); [|lra|].
  - intros x y. unfold gap3. destruct Hs as [-> | ->]; split_Rabs; lra.
  - generalize (near Lt) (near Eq) (near Gt). rewrite !Rabs_le_iff. simpl.
    destruct Hs as [-> | ->]; split_Rabs; lra.
Qed.

Lemma without_lattice : counterexample_without Maxima /\ counterexample_without Minima.
Proof.
  split; [exists comparison, gap3, (bent (-1)) | exists comparison, gap3, (bent 1)].
  all: split; [apply three_points_metric|]; split; [now intros f []|]; split;
    [|apply bent_not_dense; lra].
  all: intros [] ?; try easy; try apply bent_separates; try apply three_points_meet.
  all: intros f g [Hf ?] [Hg ?]; split; [intros x y; now apply max_min_steady|].
  all: unfold Rmax, Rmin; repeat destruct Rle_dec; lra.
Qed.

(** The ½-Lipschitz functions cannot keep up with x. *)
Lemma without_separation : counterexample_without Separation.
Proof.
  exists comparison, gap3, (nonexpansive (fun x y => gap3 x y / 2)).
  split; [apply three_points_metric|]. repeat split.
  - intros f Hf x y. specialize (Hf x y). pose proof (Rabs_pos (f x - f y)). simpl in Hf. lra.
  - intros [] ?; try easy; try apply three_points_meet; intros f g Hf Hg x y;
      now apply max_min_steady.
  - intros dense.
    destruct (dense place (/ 4)) as (g & slow & near); [intros x y; apply Rle_refl | lra |].
    generalize (slow Lt Gt) (near Lt) (near Gt). unfold gap3. simpl. split_Rabs; lra.
Qed.

(** On the whole line, the bounded functions are infinitely far from x. *)
Lemma without_compactness : counterexample_without Compactness.
Proof.
  set (d := fun x y => Rabs (x - y)).
  set (L := fun f => nonexpansive d f /\ exists M, forall x, f x <= M).
  exists R, d, L. split; [intros x y z; unfold d; split_Rabs; lra|]. split; [now intros f []|].
  split.
  - intros [] ?; [| | | easy | exists 0, 1; lra].
    1, 2: intros f g [Hf [M HM]] [Hg [M' HM']]; split; [intros x y; now apply max_min_steady|].
    1, 2: exists (Rmax M M'); intros x; generalize (HM x) (HM' x); unfold Rmax, Rmin;
      repeat destruct Rle_dec; lra.
    intros x y a b room. exists (fun z => Rmax (a - d z x) (b - d z y)). unfold d in *.
    repeat split.
    + intros p q. apply max_min_steady; split_Rabs; lra.
    + exists (Rmax a b). intros z. unfold Rmax. repeat destruct Rle_dec; split_Rabs; lra.
    + rewrite Rmax_left; split_Rabs; lra.
    + rewrite Rmax_right; split_Rabs; lra.
  - intros dense. destruct (dense (fun x => x) 1) as (g & [_ [M HM]] & near);
      [intros x y; apply Rle_refl | lra |].
    generalize (HM (M + 2)) (near (M + 2)). split_Rabs; lra.
Qed.

(** On a single point, the zero function alone separates. *)
Lemma without_second_point : counterexample_without Two_points.
Proof.
  assert (metric : is_metric (fun _ _ : unit => 0)) by (intros [] [] _; repeat split; lra).
  assert (steady : forall f, nonexpansive (fun _ _ : unit => 0) f)
    by (intros f [] []; split_Rabs; lra).
  exists unit, (fun _ _ => 0), (fun f => f tt = 0). split; [easy|]. repeat split; [easy | |].
  - intros [] ?; [| | | | easy].
    1, 2: intros f g -> ->; unfold Rmax, Rmin; now destruct Rle_dec.
    + intros x y a b. split_Rabs; lra.
    + apply (finite_is_compact _ [tt] metric). intros []. now left.
  - intros dense. destruct (dense (fun _ => 1) (/ 2)) as (g & zero & near); [easy | lra |].
    specialize (near tt). split_Rabs; lra.
Qed.

Theorem lipschitz_lemma_4_needs_all_holds : lipschitz_lemma_4_needs_all.
Proof.
  intros []; [apply without_lattice.. | apply without_separation | apply without_compactness
             | apply without_second_point].
Qed.
