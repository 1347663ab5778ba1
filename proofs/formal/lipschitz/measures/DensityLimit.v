(** Theorem 3 of the slides for every probability measure: [measure_density], [measure_lattice]
    and [measure_separators] in LipschitzMeasures.v.

    Take the network that serves all lists of tokens. Lists are dense in W_1, and both the network
    and its target are continuous, so the error and both Lipschitz bounds pass to the limit. *)

From Coq Require Import Reals List Lra Lia Psatz Classical.
From Lemmaformer Require Import Model Lipschitz LipschitzMeasures Sums RealFacts Dot Means Tame.
From Lemmaformer Require Import Anchors Integrals Continuity.
From Lemmaformer Require Import lemma_04_stone_weierstrass theorem_3_density SideBySide.
Open Scope R_scope.

Definition on_lists (F : measure -> vec -> R) : context -> vec -> R := fun mu => F (mean mu).

Section Limit.
  Variables (d : nat) (Omega : vec -> Prop).
  Hypothesis ball : in_a_ball d Omega.
  Local Notation continuous := (continuous_in_W1 d Omega).

  Lemma C1_continuous F : in_C1 d Omega F -> continuous F.
  Proof. intros [_ steady]. exists 1. intros. rewrite Rmult_1_l. auto. Qed.

  Lemma C1_on_lists F : in_C1 d Omega F -> one_lipschitz d Omega (on_lists F).
  Proof. intros [queries measures]. unfold on_lists. split; auto using list_probability. Qed.

  (** Some list is near mu, and a continuous F has nearly the same values there. *)
  Lemma stand_in F : continuous F -> exists L, forall mu e, probability_on d Omega mu -> 0 < e ->
    exists nu, context_on Omega nu /\ wasserstein_le d mu (mean nu) e /\
      forall x, Omega x -> Rabs (F mu x - on_lists F nu x) <= L * e.
  Proof.
    intros [L slope]. exists L. intros mu e Hmu He.
    destruct (near_a_list d Omega Omega mu ball Hmu e (dense_in_itself _ _) He) as (nu & ? & ?).
    exists nu. unfold on_lists. auto 6 using list_probability.
  Qed.

  Lemma error_from_lists F G eps : continuous F -> continuous G ->
    (forall nu x, context_on Omega nu -> Omega x ->
       Rabs (on_lists F nu x - on_lists G nu x) <= eps) ->
    forall mu x, probability_on d Omega mu -> Omega x -> Rabs (F mu x - G mu x) <= eps.
  Proof.
    intros [L near]%stand_in [L' slope] lists mu x Hmu Hx. apply (in_the_limit (L + L')).
    intros e He. destruct (near mu e Hmu He) as (nu & Hnu & close & values).
    generalize (values x Hx) (lists nu x Hnu Hx).
    generalize (slope mu _ x e Hmu (list_probability d _ _ Hnu) Hx close).
    unfold on_lists. rewrite !Rabs_le_iff. lra.
  Qed.

  Lemma C1_from_lists F : continuous F -> one_lipschitz d Omega (on_lists F) -> in_C1 d Omega F.
  Proof.
    intros [L near]%stand_in [queries measures]. split.
    - intros mu x x' Hmu Hx Hx'. apply (in_the_limit (2 * L)). intros e He.
      destruct (near mu e Hmu He) as (nu & Hnu & _ & values).
      generalize (values x Hx) (values x' Hx') (queries nu x x' Hnu Hx Hx').
      rewrite !Rabs_le_iff. lra.
    - intros mu mu' x r Hmu Hmu' Hx apart. apply (in_the_limit (2 * L + 2)). intros e He.
      destruct (near mu e Hmu He) as (nu & Hnu & close & values).
      destruct (near mu' e Hmu' He) as (nu' & Hnu' & close' & values').
      assert (lists : W1_le d nu nu' (r + 2 * e)).
      { intros psi Hpsi. generalize (apart psi Hpsi) (close psi Hpsi) (close' psi Hpsi).
        rewrite !Rabs_le_iff. lra. }
      generalize (values x Hx) (values' x Hx) (measures nu nu' x _ Hnu Hnu' Hx lists).
      rewrite !Rabs_le_iff. lra.
  Qed.

  (** A network that computes f on lists computes it on all measures. *)
  Lemma transformer_from_lists f N : in_C1 d Omega f -> admissible d Omega N ->
    (forall nu x, context_on Omega nu -> Omega x -> run_network N nu x = on_lists f nu x) ->
    transformer_in_C1 d Omega f.
  Proof.
    intros Hf allowed runs. split; [easy|]. exists N. split; [now apply admissible_for_measures|].
    intros mu x Hmu Hx. enough (Rabs (measure_network N mu x - f mu x) <= 0) by (split_Rabs; lra).
    apply error_from_lists; auto using C1_continuous; [apply network_continuous, allowed; easy|].
    intros nu z Hnu Hz. unfold on_lists at 1. rewrite network_on_list, runs by easy.
    split_Rabs; lra.
  Qed.

  Lemma transformer_on_lists f : transformer_in_C1 d Omega f ->
    exists g, lipschitz_transformer d Omega g /\
      forall nu x, context_on Omega nu -> Omega x -> g nu x = on_lists f nu x.
  Proof.
    intros ([queries measures]%C1_on_lists & N & allowed%admissible_for_measures & runs); [|easy].
    assert (same : forall nu x, context_on Omega nu -> Omega x ->
                   run_network N nu x = on_lists f nu x).
    { intros. rewrite <- network_on_list. apply runs; auto using list_probability. }
    exists (run_network N). split; [|easy]. split; [|now exists N].
    split; intros; rewrite !same; auto.
  Qed.
End Limit.

Theorem measure_density_proved : measure_density.
Proof.
  intros d Omega F eps ball HF Heps.
  destruct (lipschitz_density_proved d Omega ball (on_lists F) eps (C1_on_lists _ _ _ HF) Heps)
    as (N & allowed & [queries measures] & near).
  pose proof (network_continuous d Omega ball N (proj1 allowed)) as continuous.
  exists N. split; [now apply admissible_for_measures | split].
  - apply C1_from_lists; trivial. split; intros; unfold on_lists; rewrite !network_on_list; auto.
  - apply error_from_lists; auto using C1_continuous. intros nu x Hnu Hx.
    unfold on_lists at 1. rewrite network_on_list. auto.
Qed.

Theorem measure_lattice_holds : measure_lattice.
Proof.
  intros d Omega f g ball Hf Hg.
  destruct (transformer_on_lists d Omega ball f Hf) as (f' & Hf' & Ef).
  destruct (transformer_on_lists d Omega ball g Hg) as (g' & Hg' & Eg).
  destruct (lipschitz_lattice_holds d Omega f' g' Hf' Hg')
    as [(_ & N & allowed & runs) (_ & N' & allowed' & runs')].
  destruct Hf as [[] _], Hg as [[] _].
  split; [apply transformer_from_lists with N | apply transformer_from_lists with N']; trivial.
  1, 3: split; intros; apply max_min_steady; auto.
  - intros. now rewrite runs, Ef, Eg.
  - intros. now rewrite runs', Ef, Eg.
Qed.

(** The readout can shrink and shift the result. *)
Lemma shrunk_transformer d Omega N c t : measure_admissible d Omega N ->
  in_C1 d Omega (measure_network N) -> Rabs t <= 1 ->
  transformer_in_C1 d Omega (fun mu x => c + t * measure_network N mu x).
Proof.
  intros allowed [queries measures] Ht. split; [split; intros; apply slope_steady; auto|].
  exists (Network (lift N) (layers N) (fun i => t * readout N i) (c + t * offset N)).
  split; [easy|]. intros mu x _ _. unfold measure_network. simpl. rewrite dot_scale_left. ring.
Qed.

Theorem measure_separators_holds : measure_separators.
Proof.
  intros d Omega mu x nu x' a b ball Hmu Hnu Hx Hx' far.
  (* Some potential, with a sign, and some plane rise together by more than |a - b|. *)
  apply not_all_ex_not in far as [psi [Hpsi gap%Rnot_le_lt]%imply_to_and].
  assert (exists sign, Rabs sign <= 1 /\ sign * (nu psi - mu psi) = Rabs (mu psi - nu psi))
    as (sign & Hsign & signed).
  { destruct (Rle_dec (mu psi) (nu psi)); [exists 1 | exists (-1)]; split_Rabs; lra. }
  destruct (steepest_plane d x x') as (u & Hu & rise).
  set (room := Rabs (mu psi - nu psi) + euclid d x x' - Rabs (a - b)).
  (* A network near their sum still does, and the readout scales it down. *)
  destruct (measure_density_proved d Omega (fun rho y => dot d u y + sign * rho psi) (room / 2))
    as (N & allowed & steady & near); [easy | split | unfold room; lra |].
  - intros rho y y' _ _ _. generalize (Hu y y'). rewrite !Rabs_le_iff. lra.
  - intros rho rho' y r _ _ _ close. apply slope_steady; auto.
  - destruct (some_slope a b (measure_network N nu x' - measure_network N mu x)) as (t & Ht & E).
    { generalize (near mu x Hmu Hx) (near nu x' Hnu Hx'). rewrite (Rabs_minus_sym b).
      intros first%Rabs_le_iff second%Rabs_le_iff. unfold room in *. lra. }
    exists (fun rho y => a - t * measure_network N mu x + t * measure_network N rho y).
    split; [now apply shrunk_transformer | lra].
Qed.
