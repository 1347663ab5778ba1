(** Every network is Lipschitz in W_1, with some constant: [network_continuous]. So what holds
    for all lists of tokens passes to all probability measures, the bounds on the steps too:
    [admissible_for_measures]. *)

From Coq Require Import Reals List Lra Lia Psatz FunctionalExtensionality.
From Lemmaformer Require Import Model Lipschitz LipschitzMeasures Sums RealFacts Dot Means Tame.
From Lemmaformer Require Import Anchors Integrals.
Import ListNotations.
Open Scope R_scope.

(** * On lists, nothing has changed *)

Lemma layer_on_list m l mu : measure_layer m l (mean mu) = run_layer m l mu.
Proof. now destruct l. Qed.

Lemma image_of_list F mu : image_measure F (mean mu) = mean (push F mu).
Proof. extensionality g. symmetry. apply mean_push. Qed.

Lemma network_on_list N mu x : measure_network N (mean mu) x = run_network N mu x.
Proof.
  unfold measure_network, run_network. rewrite image_of_list. do 2 f_equal.
  generalize (push (run_affine (lift N)) mu) (run_affine (lift N) x).
  induction (layers N) as [|l ls IH]; intros nu z; simpl; [easy|].
  now rewrite layer_on_list, image_of_list.
Qed.

(** * Functions of a measure, a query and a token *)

Record glance := Glance { seen : measure; query : vec; token : vec }.

Section Jointly.
  Variables (d : nat) (Omega : vec -> Prop).
  Hypothesis ball : in_a_ball d Omega.

  Definition valid_glance (p : glance) : Prop :=
    probability_on d Omega (seen p) /\ Omega (query p) /\ Omega (token p).
  Definition near_glance (p q : glance) (r : R) : Prop :=
    wasserstein_le d (seen p) (seen q) r /\
    euclid d (query p) (query q) <= r /\ euclid d (token p) (token q) <= r.
  Local Notation jointly := (tame valid_glance near_glance).

  Lemma jointly_in_token G p : jointly G -> valid_glance p ->
    integrand d Omega (fun y => G (Glance (seen p) (query p) y)).
  Proof.
    intros (L & _ & size & slope) (Hmu & Hx & _). apply (tame_intro _ _ _ L L).
    - intros y Hy. now apply size.
    - intros y z r Hy Hz Hr close. apply slope; try easy.
      split; simpl; [now apply wasserstein_self | now rewrite euclid_self].
  Qed.

  (** Integrating out the token: change first the integrand, and then the measure. *)
  Lemma jointly_integral G : jointly G ->
    jointly (fun p => seen p (fun y => G (Glance (seen p) (query p) y))).
  Proof.
    intros HG. pose proof HG as (L & HL & size & slope). apply (tame_intro _ _ _ L (2 * L)).
    - intros p Hp. pose proof Hp as (Hmu & Hx & _).
      apply (integral_within d Omega); auto using jointly_in_token. intros y Hy. now apply size.
    - intros p q r Hp Hq Hr (measures & queries & _).
      generalize (jointly_in_token G p HG Hp) (jointly_in_token G q HG Hq).
      set (g := fun y => G (Glance (seen p) _ y)). set (h := fun y => G (Glance (seen q) _ y)).
      intros Hg Hh. destruct Hp as (Hmu & Hx & _), Hq as (Hnu & Hx' & _).
      assert (first : Rabs (seen p g - seen p h) <= L * r).
      { rewrite <- (integral_minus d Omega) by easy. apply (integral_within d Omega); tame_parts.
        intros y Hy. apply slope; try easy. unfold near_glance. simpl. now rewrite euclid_self. }
      assert (second : Rabs (seen p h - seen q h) <= L * r).
      { apply (wasserstein_integrals d Omega); trivial. intros y z Hy Hz.
        assert (0 <= euclid d y z) by apply sqrt_pos. apply slope; try easy.
        split; simpl; [now apply wasserstein_self | rewrite euclid_self; lra]. }
      rewrite Rabs_le_iff in *. lra.
  Qed.

  (** The first m coordinates of S are bounded, and Lipschitz in the measure and the query. *)
  Definition tame_stream (m : nat) (S : measure -> vec -> vec) : Prop :=
    forall i, (i < m)%nat -> jointly (fun p => S (seen p) (query p) i).

  Lemma stream_of_token m S : tame_stream m S ->
    forall i, (i < m)%nat -> jointly (fun p => S (seen p) (token p) i).
  Proof.
    intros HS i (L & _ & size & slope)%HS. apply (tame_intro _ _ _ L L).
    - intros [mu x y] (? & ? & ?). now apply (size (Glance mu y x)).
    - intros [mu x y] [nu x' y'] r (? & ? & ?) (? & ? & ?) Hr (? & ? & ?).
      now apply (slope (Glance mu y x) (Glance nu y' x')).
  Qed.

  Lemma stream_start : tame_stream d (fun _ x => x).
  Proof.
    intros i Hi.
    destruct (potential_integrand d Omega _ ball (coordinate_potential d i Hi))
      as (L & _ & size & slope).
    apply (tame_intro _ _ _ L L).
    - intros p (_ & Hx & _). auto.
    - intros p q r (_ & Hx & _) (_ & Hx' & _) Hr (_ & close & _). auto.
  Qed.

  Lemma stream_lift up m : inputs up = d -> tame_stream m (fun _ => run_affine up).
  Proof. intros E i _. unfold run_affine, times. rewrite E. tame_parts. now apply stream_start. Qed.

  Lemma stream_layer m l S : tame_stream m S ->
    tame_stream m (fun mu x => measure_layer m l (image_measure (S mu) mu) (S mu x)).
  Proof.
    intros HS i Hi. pose proof (stream_of_token m S HS) as HT. destruct l as [k W b tau | A eta].
    - unfold measure_layer, mlp, relu, times. tame_parts; now apply HS.
    - (* Attention is a ratio of two integrals, and the lower one stays away from 0. *)
      set (key := fun p j => times m A (S (seen p) (token p)) j).
      set (score := fun p => dot m (S (seen p) (query p)) (key p)).
      assert (Hkey : forall j, jointly (fun p => key p j)).
      { intros j. unfold key, times. tame_parts. now apply HT. }
      assert (Hscore : jointly score) by (unfold score, dot; tame_parts; auto).
      pose proof (tame_exp _ _ _ Hscore) as Hexp. destruct Hscore as (L & _ & size & _).
      unfold measure_layer, attend_to, image_measure, Rdiv. tame_parts; [now apply HS | |].
      + apply (jointly_integral (fun p => exp (score p) * key p i)). now apply tame_mult.
      + apply (tame_inverse _ _ _ (exp (- L))); [apply exp_pos | | apply (jointly_integral _ Hexp)].
        intros p Hp. pose proof Hp as (Hmu & Hx & _).
        apply (integral_above d Omega); [easy | apply (jointly_in_token _ p Hexp Hp)|].
        intros y Hy. apply exp_monotone. refine (proj1 (proj1 (Rabs_le_iff _ L) _)).
        now apply (size (Glance (seen p) (query p) y)).
  Qed.

  Lemma stream_layers m ls : forall S, tame_stream m S ->
    tame_stream m (fun mu x => measure_layers m ls (image_measure (S mu) mu) (S mu x)).
  Proof. induction ls
      as [|l ls IH]; intros S HS; [easy | exact (IH _ (stream_layer m l S HS))]. Qed.

  (** Some constant bounds the slope of F in W_1. *)
  Definition continuous_in_W1 (F : measure -> vec -> R) : Prop :=
    exists L, forall mu nu x r, probability_on d Omega mu -> probability_on d Omega nu -> Omega x ->
      wasserstein_le d mu nu r -> Rabs (F mu x - F nu x) <= L * r.

  Theorem network_continuous N : inputs (lift N) = d -> continuous_in_W1 (measure_network N).
  Proof.
    intros E. assert (jointly (fun p => measure_network N (seen p) (query p)))
      as (L & _ & _ & slope).
    { unfold measure_network, dot. tame_parts.
      now apply (stream_layers _ (layers N) _ (stream_lift (lift N) _ E)). }
    exists L. intros mu nu x r Hmu Hnu Hx close. pose proof (wasserstein_nonneg _ _ _ _ close).
    apply (slope (Glance mu x x) (Glance nu x x)); try easy.
    unfold near_glance. simpl. now rewrite euclid_self.
  Qed.

  (** From the coordinates of a stream to its length. *)
  Lemma stream_bounds m S : tame_stream m S -> exists L, 0 < L /\
    forall mu x, probability_on d Omega mu -> Omega x -> square m (S mu x) <= L /\
    forall nu x' r, probability_on d Omega nu -> Omega x' -> wasserstein_le d mu nu r ->
      euclid d x x' <= r -> euclid m (S mu x) (S nu x') <= L * r.
  Proof.
    intros HS.
    assert (exists L, 0 < L /\ forall p, valid_glance p -> square m (S (seen p) (query p)) <= L /\
      forall q r, valid_glance q -> 0 <= r -> near_glance p q r ->
        square m (fun i => S (seen p) (query p) i - S (seen q) (query q) i) <= L * (r * r))
      as (L & HL & bounds).
    { unfold square, dot. induction m as [|m IH]; simpl.
      - exists 1. split; [lra|]. split; intros; nra.
      - destruct IH as (L & HL & bounds); [intros i Hi; apply HS; lia|].
        destruct (HS m) as (K & HK & size & slope); [lia|]. exists (L + K * K). split; [nra|].
        assert (squared : forall a b, Rabs a <= b -> a * a <= b * b) by (intros; split_Rabs; nra).
        intros p Hp. destruct (bounds p Hp) as [small steady]. split.
        + pose proof (squared _ _ (size p Hp)). lra.
        + intros q r Hq Hr close.
          generalize (squared _ _ (slope p q r Hp Hq Hr close)) (steady q r Hq Hr close). lra. }
    exists (L + 1). split; [lra|]. intros mu x Hmu Hx.
    destruct (bounds (Glance mu x x)) as [small steady]; [easy|]. simpl in small. split; [lra|].
    intros nu x' r Hnu Hx' measures queries. pose proof (wasserstein_nonneg _ _ _ _ measures) as Hr.
    apply magnitude_le; [nra|]. eapply Rle_trans; [now apply (steady (Glance nu x' x') r)|].
    clear - HL Hr. assert (0 <= r * r) by nra. nra.
  Qed.
End Jointly.

Definition layer_bounds m Omega l ball :=
  stream_bounds m Omega m (measure_layer m l)
    (stream_layer m Omega ball m l _ (stream_start m Omega ball)).

(** * The steps stay allowed *)

(** The bound on η is a closed condition on the token. *)
Lemma step_allowed_closure m D Omega l : in_a_ball m Omega -> dense_in m D Omega ->
  step_allowed m D l -> step_allowed m Omega l.
Proof.
  intros ball [inside dense]. destruct l as [k W b tau | A eta]; [easy|]. intros [Heta short].
  split; [easy|]. intros y Hy.
  assert (integrand m Omega (fun y => eta * square m (times m A y))) as (L & _ & _ & slope).
  { unfold square, dot, times. tame_parts; now apply potential_integrand, coordinate_potential. }
  apply (in_the_limit L). intros e He. destruct (dense y e Hy He) as (z & Hz & close).
  generalize (slope y z e Hy (inside z Hz) (Rlt_le _ _ He) close) (short z Hz).
  rewrite Rabs_le_iff. lra.
Qed.

(** What lists can reach is dense in what measures can, layer after layer. *)
Lemma steps_allowed_closure m ls : forall D Omega, in_a_ball m Omega -> dense_in m D Omega ->
  steps_allowed m D ls -> measure_steps_allowed m Omega ls.
Proof.
  induction ls as [|l ls IH]; intros D Omega ball dense; [easy|]. intros [first rest].
  split; [now apply (step_allowed_closure m D)|].
  destruct (layer_bounds m Omega l ball) as (L & HL & bounds).
  assert (lists : forall nu, context_on D nu -> probability_on m Omega (mean nu)).
  { intros nu Hnu. apply (probability_wider m D); [apply dense | now apply list_probability]. }
  revert rest. apply IH; [|split].
  - exists L. intros z (mu & x & Hmu & Hx & ->). now apply bounds.
  - intros z (nu & x & Hnu & Hx%(proj1 dense) & ->). exists (mean nu), x.
    rewrite layer_on_list. auto.
  - intros z e (mu & x & Hmu & Hx & ->) He. pose proof (Rdiv_lt_0_compat e L He HL) as small.
    destruct (near_a_list m D Omega mu ball Hmu _ dense small) as (nu & Hnu & measures).
    destruct (proj2 dense x _ Hx small) as (x' & Hx' & queries).
    exists (run_layer m l nu x'). split; [eauto|]. rewrite <- layer_on_list.
    replace e with (L * (e / L)) by (field; lra). apply bounds; auto. now apply dense.
Qed.

Lemma steps_allowed_on_lists m ls : forall D Omega : vec -> Prop, (forall z, D z -> Omega z) ->
  measure_steps_allowed m Omega ls -> steps_allowed m D ls.
Proof.
  induction ls as [|l ls IH]; intros D Omega inside; [easy|]. intros [first rest]. split.
  - destruct l; [easy|]. destruct first. split; auto.
  - revert rest. apply IH. intros z (nu & x & Hnu & Hx & ->). exists (mean nu), x.
    rewrite layer_on_list. split; [|auto].
    apply (probability_wider m D); [easy | now apply list_probability].
Qed.

Theorem admissible_for_measures d Omega N : in_a_ball d Omega ->
  admissible d Omega N <-> measure_admissible d Omega N.
Proof.
  intros ball. split; intros [E allowed]; (split; [easy|]); revert allowed.
  - apply steps_allowed_closure; [|apply dense_in_itself].
    destruct (stream_bounds d Omega _ _ (stream_lift d Omega ball _ (outputs (lift N)) E))
      as (L & _ & bounds).
    exists L. intros z (x & Hx & ->). apply (bounds (mean [(1, x)])); [|easy].
    apply list_probability. split; [|simpl; lra]. intros w y [[= <- <-] | []]. split; [lra | easy].
  - now apply steps_allowed_on_lists.
Qed.
